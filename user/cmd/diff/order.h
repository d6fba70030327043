/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the file calls of two runs first differ, thread by thread. */
#ifndef IXSTAT_DIFF_ORDER_H
#define IXSTAT_DIFF_ORDER_H

#include "cmd/diff/transcript.h"

/* One call, in a form that outlives its transcript. Its texts are hostile, and may be NULL. */
struct deed {
	bool present;
	enum ixstat_op op;
	char *name, *other;
	uint64_t argument;
	int64_t result;
};

struct divergence {
	char *place;		/* "1.2.t1": the first thread of the second child of the first root */
	uint64_t agreed;	/* calls, in that thread */
	struct deed last;	/* of those */
	bool raced;		/* both write to one file, but its writers came in another order */
	struct {
		bool exists;
		uint32_t pid, tid;
		char comm[COMM_SIZE];
		uint64_t ns;	/* since the run began */
		struct deed deed;
	} of[NR_SIDES];
};

struct order {
	uint64_t threads, calls;	/* places in the trees, and calls that agreed */
	uint64_t differing, unsure;	/* threads; the latter agreed for as long as both were seen */
	struct divergence first;	/* if any differ */
};

/* The transcripts share their paths, which this finishes. */
struct order order_compare(const struct transcript *transcripts);
void divergence_free(struct divergence *divergence);

#endif
