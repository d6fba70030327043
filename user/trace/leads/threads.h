/* SPDX-License-Identifier: GPL-2.0-only */
/* Each thread's recent calls and loop. It is updated as events arrive, before they are delivered. */
#ifndef IXSTAT_LEADS_THREADS_H
#define IXSTAT_LEADS_THREADS_H

#include "lib/map.h"
#include "trace/leads/patterns.h"

#define TIMED_KINDS	4096

/* The calls that a muted thread is taken to repeat. */
struct loop {
	uint32_t holds;
	uint32_t length;
	struct call_pattern patterns[];
};

struct tracked_process {
	uint32_t holds;
	struct open_files ahead, behind;	/* as events come in, and as they are delivered */
};

struct tracked_thread {
	struct trace_thread info;	/* as the next sink knows it */
	uint32_t holds;
	bool ended;
	struct tracked_process *process;
	struct call_history history;
	struct tracked_thread *lead;		/* that its last gap named, or NULL; held */
	struct loop *loop;		/* held while its calls and gaps keep to it */
	uint32_t at;			/* its next call in that */
	bool left_loop;			/* cleared when the thread is muted */
	uint64_t inferred;		/* calls */
	uint64_t last_kind;		/* of the last call that was delivered; 0 if unknown */

	/* Only muting_update() uses these. They do not affect what is inferred. */
	struct {
		uint64_t signature;	/* of its loop, while its history has a period */
		uint32_t lead;		/* set while it is muted */
		bool leads;
		uint64_t next_search, repeats, inferred_before;
	} muting;
};

struct thread_table {
	MAP(uint32_t, struct tracked_thread *) by_id;
	MAP(uint32_t, struct tracked_process) processes;	/* by pid */
	size_t history_room;
	struct trace_call first_of_two;	/* of calls that alternate */
	struct { uint64_t kind, took_ns; } times[TIMED_KINDS];
};

/* The caller holds one reference to the new thread. */
struct tracked_thread *threads_add(struct thread_table *threads, const struct trace_thread *info);

/* Returns NULL if the thread's last reference has gone. */
struct tracked_thread *threads_find(const struct thread_table *threads, uint32_t id);

/* Both take NULL. */
struct tracked_thread *thread_hold(struct tracked_thread *thread);
void threads_release(struct thread_table *threads, struct tracked_thread *thread);

void threads_note_call(struct thread_table *threads, struct tracked_thread *thread,
		       const struct trace_call *call);

/* Returns a reference to the loop that fits the gap, or NULL. Sets *@at to where the gap starts in it. */
struct loop *threads_note_gap(struct thread_table *threads, struct tracked_thread *thread,
			      const struct trace_gap *gap, uint32_t *at);
void loop_release(struct loop *loop);

/* Call the first when a thread's end arrives, and the second when that end is delivered. */
void threads_note_end(struct thread_table *threads, struct tracked_thread *thread);
void threads_leave_process(struct thread_table *threads, struct tracked_thread *thread);

/* How long such a call has lately taken in the threads that are traced. */
uint64_t threads_took_ns(const struct thread_table *threads, const struct call_pattern *pattern);

/* synthesize.c: makes up the calls of a gap. Their number and their bytes are always exactly the gap's. */

struct synthesizer {
	const struct thread_table *threads;
	struct trace_sink *sink;
	uint64_t inferred, unplaced;
};

/* @patterns must add up to the gap's sums. */
void synthesize_from_patterns(struct synthesizer *synthesizer, struct tracked_thread *thread,
			      const struct trace_gap *gap, const struct call_pattern *patterns);

/* Makes calls of equal size. They get a file only if just one open file is possible. */
void synthesize_evenly(struct synthesizer *synthesizer, struct tracked_thread *thread,
		       const struct trace_gap *gap);

#endif
