/* SPDX-License-Identifier: GPL-2.0-only */
/* Which threads each trace follows, from when, and what they counted meanwhile. */
#ifndef IXS_FOLLOW_H
#define IXS_FOLLOW_H

#include "tally.h"

struct ixs_trace;

#define IXS_THREAD_HASH_BITS	12

extern struct hlist_head ixs_thread_hash[];

static __always_inline struct hlist_head *ixs_thread_bucket(struct task_struct *task)
{
	return &ixs_thread_hash[hash_ptr(task, IXS_THREAD_HASH_BITS)];
}

/* One for each trace that follows the task. Preemption off. */
#define ixs_for_each_thread(thread, of_task)						\
	hlist_for_each_entry_rcu(thread, ixs_thread_bucket(of_task), hash, !preemptible())	\
		if (thread->task != (of_task)) {} else

/*
 * For probes. @tally has the task's identity as it is now. Returns whether any
 * reader may see its calls.
 */
bool ixs_follow_placed(const struct ixs_tally *tally, struct task_struct *task);
void ixs_follow_birth(struct task_struct *child);

/* Both need ixs_tally_lock. The first is for a tally whose counts no other carries on. */
void ixs_follow_tally_ended(struct ixs_tally *tally);
void ixs_follow_death(struct task_struct *task);

/* For a trace's owner. */
int ixs_follow_current(struct ixs_trace *trace);
int ixs_follow_seek(struct ixs_trace *trace);
void ixs_follow_seek_again(struct ixs_trace *trace);
void ixs_follow_stop(struct ixs_trace *trace);

/* After the stop. Returns false if the ring filled first, and its reader still wants it. */
bool ixs_follow_let_go(struct ixs_trace *trace, bool has_reader);

/* For the collector: gives back the blocks of threads that are gone. */
void ixs_follow_sweep(void);

/* After RCU has passed. */
void ixs_follow_free(struct ixs_trace *trace);

#endif
