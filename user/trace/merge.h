/* SPDX-License-Identifier: GPL-2.0-only */
/* Each thread sends its calls in batches, at its own times. This sorts the events of all by time. */
#ifndef IXSTAT_MERGE_H
#define IXSTAT_MERGE_H

#include "lib/map.h"
#include "lib/util.h"
#include "trace/batch.h"

struct merge {
	struct trace_sink *sink;
	trace_gap_taker *take_gap;
	struct trace_name **names;	/* by number; the caller's */
	size_t queued_bytes;
	bool damaged;

	MAP(uint32_t, struct thread_queue) queues;	/* by the id of the thread */
	struct list heap;	/* those that have an event, the earliest first */
};

/* Begins the thread if it is new. @id is not 0. Returns NULL if it has ended. */
struct trace_thread *merge_thread(struct merge *merge, uint32_t id, uint64_t time_ns);

void merge_calls(struct merge *merge, struct trace_thread *thread, struct cursor calls,
		 uint64_t time_ns);
void merge_gap(struct merge *merge, const struct trace_gap *gap);

/* The thread's ended_ns is set. It gets @comm then, unless that is empty. */
void merge_end(struct merge *merge, struct trace_thread *thread, const char *comm);

/* Delivers the events up to this time. */
void merge_until(struct merge *merge, uint64_t time_ns);

/* Delivers the rest, and ends each thread that is left at @time_ns. */
void merge_finish(struct merge *merge, uint64_t time_ns);

#endif
