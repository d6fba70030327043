/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the file calls of two runs first differ, thread by thread. */
#ifndef IXSTAT_DIFF_DIVERGENCE_H
#define IXSTAT_DIFF_DIVERGENCE_H

#include "cmd/diff/call_log.h"

/* One call, in a form that outlives its log. Its texts are interned and hostile, or NULL. */
struct call_details {
	bool present;
	enum ixstat_op op;
	const char *name, *other;
	uint64_t argument;
	int64_t result;
};

struct divergence {
	const char *place;	/* "1.2.t1": the first thread of the second child of the first root */
	uint64_t agreed;	/* calls, in that thread */
	struct call_details last;	/* the last call that agreed */
	bool raced;		/* both write to one file, but its writers came in another order */
	struct {
		bool exists;
		uint32_t pid, tid;
		char comm[COMM_SIZE];
		uint64_t ns;	/* since the run began */
		struct call_details call;
	} of[NR_SIDES];
};

struct comparison {
	uint64_t threads, calls;	/* pairs of threads, and calls that agreed */
	uint64_t differing, unsure;	/* threads; the unsure agreed until a trace lost them */
	struct divergence first;	/* if any differ */
};

/* Takes a log for each side. They share their paths, on which this calls paths_finish(). */
struct comparison call_logs_compare(const struct call_log *logs);

#endif
