/* SPDX-License-Identifier: GPL-2.0-only */
/* Each thread's file calls in their order, and its place in the tree. Folded calls stay folded. */
#ifndef IXSTAT_DIFF_TRANSCRIPT_H
#define IXSTAT_DIFF_TRANSCRIPT_H

#include "cmd/diff/paths.h"
#include "trace/filter.h"

/* As a trace_call, less what is not compared. */
struct act {
	struct diff_path *name, *other;
	uint64_t argument, step, count;
	int64_t result;
	uint64_t first_ns, last_ns;	/* when the first began, and the last returned */
	enum ixstat_op op;
	bool alternates;
	bool blurred;		/* several were joined, and the argument is only the first one's */
};

enum brood { BROOD_PROCESSES, BROOD_THREADS, NR_BROODS };

/* One thread. */
struct part {
	uint32_t id, pid, tid, ppid;
	char comm[COMM_SIZE];
	uint64_t ended_ns;
	bool exited;

	struct part *creator;
	enum brood brood;
	size_t ordinal;		/* in that brood of its creator, from 1 */
	struct list children[NR_BROODS];

	struct act *acts;
	size_t length, capacity;
};

struct transcript {
	struct trace_filter filter;	/* it leaves the memos to the next */
	struct part top;	/* stands as the creator of those that have none */
	uint64_t began_ns;
	uint64_t whole_ns;	/* for the caller to set: nothing before it was lost */

	struct paths *paths;
	enum side side;
	bool exact;
	void *parts;
};

/* Unless @exact, it keeps only an open's access mode and a write's offset, and no sizes. */
void transcript_init(struct transcript *transcript, struct paths *paths, enum side side, bool exact);
void transcript_free(struct transcript *transcript);

#endif
