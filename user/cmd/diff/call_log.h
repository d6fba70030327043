/* SPDX-License-Identifier: GPL-2.0-only */
/* Each thread's file calls in their order, and its place in the tree. Folded calls stay folded. */
#ifndef IXSTAT_DIFF_CALL_LOG_H
#define IXSTAT_DIFF_CALL_LOG_H

#include "cmd/diff/paths.h"
#include "trace/filter.h"

/* A trace_call, without what is not compared. */
struct logged_call {
	struct diff_path *name, *other;
	uint64_t argument, step, count;
	int64_t result;
	uint64_t first_ns, last_ns;	/* when the first began, and the last returned */
	enum ixstat_op op;
	bool alternates;
	bool joined;		/* several were joined, and the argument is only the first one's */
};

enum child_kind { CHILD_PROCESS, CHILD_THREAD, NR_CHILD_KINDS };

struct logged_thread {
	uint32_t pid, tid, ppid;
	char comm[COMM_SIZE];
	uint64_t ended_ns;
	bool exited;

	struct logged_thread *creator;
	enum child_kind kind;
	size_t ordinal;		/* among its creator's children of that kind, from 1 */
	struct list children[NR_CHILD_KINDS];

	struct logged_call *calls;
	size_t length, capacity;
};

struct call_log {
	struct trace_filter filter;	/* it leaves the memo fields to the next sink */
	struct logged_thread top;	/* the creator of the threads that have none */
	uint64_t began_ns;
	uint64_t whole_ns;	/* set by the caller: the trace lost nothing before this time */

	struct paths *paths;
	enum side side;
	bool exact;

	MAP(uint32_t, struct logged_thread) threads;	/* by id */
};

/* Unless @exact, it keeps only an open's access mode and a write's offset, and no sizes. */
void call_log_init(struct call_log *log, struct paths *paths, enum side side, bool exact);
void call_log_free(struct call_log *log);

#endif
