/* SPDX-License-Identifier: GPL-2.0-only */
/* Plays a traced run's recording, and adds it to a digest. */
#ifndef IXSTAT_ANALYSIS_RUNS_H
#define IXSTAT_ANALYSIS_RUNS_H

#include "analysis/digest.h"
#include "record/run_reader.h"

struct traced {
	struct run_reader run;
	struct profile *profile;

	struct trace_filter plotter;
	struct timeline *timelines;
};

/* Gives files other names. Each is to be freed. */
struct renamer {
	char *(*rename)(const struct renamer *renamer, const char *path);
};

/*
 * Fails if it cannot be read. @timelines, one for each series, and @observer may be NULL.
 * The latter must pass every event on, and leave their memos alone.
 */
bool traced_read(struct traced *traced, const char *path, struct timeline *timelines,
		 struct trace_filter *observer);

/* Until when nothing was lost. UINT64_MAX if nothing was at all. */
uint64_t traced_whole_ns(const struct traced *traced);

/* @renamer may be NULL. */
void digest_add_run(struct digest *digest, const struct traced *traced, const struct renamer *renamer);

void traced_free(struct traced *traced);

/* Returns its command line, or else its job or process, as one line. The caller frees it. */
char *run_title(const struct run_facts *facts);

static inline uint64_t wall_time(const struct run_facts *facts, uint64_t boot_ns)
{
	return facts->moment.wall_ns + (boot_ns - facts->boot_ns);
}

/* One of those that count calls, or NR_SERIES for what is not a call. */
enum series series_of(const struct trace_call *call);

#endif
