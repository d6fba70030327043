/* SPDX-License-Identifier: GPL-2.0-only */
/* Where all the time of a run's threads went, as the lines that open its report and its page. */
#ifndef IXSTAT_ANALYSIS_STATES_H
#define IXSTAT_ANALYSIS_STATES_H

#include "profile/profile.h"

#define MAX_STATE_LINES	17

/* What the counters do not say. All zeros is an empty sum. */
struct states {
	uint64_t threads;
	uint64_t all_ns;	/* their lives, as far as they were followed */
	uint64_t stateless_ns;	/* in none of the states that were measured */
	uint64_t io_ns, flt_ns;	/* of those counters, on no file; 0 if unseen_on_files() */
	uint64_t exit_io_ns;	/* on no file either, and not in io_ns: exits closed files */
	uint64_t sys_ns;	/* at least this much of that counter was outside file calls and faults */
	uint64_t reader_ns;	/* at most this much of lat_ns was for ixstat itself */
};

struct state_line {
	const char *key;	/* of its counter; "" if it has none */
	const char *text;
	uint64_t ns;
	bool measured;
	bool is_part;		/* of the last line that is none. The others add up to all_ns */
};

void states_add(struct states *sum, const struct profile *profile);

/* Leaves out what took no time, or too little to matter. Returns how many lines there are. */
size_t state_lines(struct state_line lines[MAX_STATE_LINES], const struct states *states,
		   const struct counts *total);

#endif
