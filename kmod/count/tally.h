/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tally is where probes count for one task under one identity. When the
 * identity changes, the tally ends and another begins. The collector learns of
 * both from a queue, and alone frees tallies.
 */
#ifndef IXS_TALLY_H
#define IXS_TALLY_H

#include <linux/hash.h>
#include <linux/rculist.h>

#include "count/identity.h"
#include "count/usage.h"
#include "count/wait.h"

struct ixs_row;

struct ixs_event {
	struct ixs_event *next;
	enum {
		IXS_BEGAN,
		IXS_DIED,
		IXS_CHANGED_OWNER,
	} type;
};

/* What io_uring workers have done for a task. It adds to the tally's own counts. */
struct ixs_async_counts {
	atomic64_t words[IXS_NR_WORDS];
};

struct ixs_tally {
	/* Read under RCU by every CPU's look-ups, so apart from the counts. */
	struct hlist_node hash;
	struct task_struct *task;	/* under RCU or ixs_tally_lock, until it has ended */
	struct ixs_identity identity;
	union {
		/* The tally that this one carries on from, under the same owner. */
		struct ixs_tally *predecessor;
		struct ixs_row *row;	/* once the collector has seen it begin */
	};

	/* Written only by the CPU that runs the task. */
	union {
		struct {
			u32 stamp;
			u32 watches;	/* a bit for each that sees this task */
		};
		u64 stamp_unless_watched;
	};
	u32 switches;		/* odd while it runs */
	u16 nr_migrations;	/* the low bits of the scheduler's count, as last seen */
	u16 gap_left;		/* calls; if any, it is muted and IXS_TRACED is off */
	struct super_block *walked;	/* where its last path led; not to be trusted */
	u64 wait_began;		/* by ixs_wait_clock() */
	u32 contended;		/* the mutex that it waits for, by the low half of its address */
	u8 wait;
	bool exited;

	/* Under ixs_tally_lock, as are the counts that come from usage. */
	bool renamed, finished;
	struct ixs_counts counts;
	struct ixs_usage usage;
	struct ixs_async_counts *async;
	char comm[TASK_COMM_LEN];
	char leader_comm[TASK_COMM_LEN];
	struct ixs_event began, ended;
};

#define IXS_TALLY_HASH_BITS	16

/*
 * While it is held, no tally begins or ends and no task dies unseen. It nests
 * inside the run-queue lock, so nothing may be woken under it.
 */
extern raw_spinlock_t ixs_tally_lock;
extern struct hlist_head ixs_tally_hash[];

static __always_inline struct hlist_head *ixs_tally_bucket(struct task_struct *task)
{
	return &ixs_tally_hash[hash_ptr(task, IXS_TALLY_HASH_BITS)];
}

/* Preemption off. */
static __always_inline struct ixs_tally *ixs_tally_find(struct task_struct *task)
{
	struct ixs_tally *tally;

	hlist_for_each_entry_rcu(tally, ixs_tally_bucket(task), hash, !preemptible())
		if (likely(tally->task == task))
			return tally;
	return NULL;
}

/* For a task that has blocked. */
static __always_inline void ixs_tally_begin_wait(struct ixs_tally *tally, struct task_struct *task)
{
	u8 wait = ixs_wait_of(task);

	if (wait) {
		tally->wait_began = ixs_wait_clock(local_clock(), 0, task->sched_info.run_delay);
		WRITE_ONCE(tally->wait, wait);
	}
}

static __always_inline void ixs_tally_end_wait(struct ixs_tally *tally, u64 wait_clock)
{
	u8 wait = tally->wait;

	WRITE_ONCE(tally->wait, IXS_NO_WAIT);
	smp_wmb();	/* the collector must not add the wait to counts that have it */
	ixs_add(&tally->counts.of[wait], ixs_elapsed(tally->wait_began, wait_clock));
}

/* For probes: preemption off, any context but NMI. */
struct ixs_tally *ixs_tally_adopt(struct task_struct *task);
struct ixs_tally *ixs_tally_birth(struct task_struct *task);
void ixs_tally_rename(struct task_struct *task, const char *comm);
void ixs_tally_queued_asleep(struct task_struct *task);
struct ixs_async_counts *ixs_tally_async(struct task_struct *task);

/* These need ixs_tally_lock. The old tally stays readable until that is released. */
struct ixs_tally *ixs_tally_replace(struct ixs_tally *tally, struct ixs_identity *now);
void ixs_tally_end(struct ixs_tally *tally);

/* The accounts that have been refused a tally, and may still have a task without one. */
void ixs_tally_note_refused(unsigned int account);
void ixs_tally_clear_refused(void);
bool ixs_tally_room_for_refused(void);
void ixs_tally_count_untracked(unsigned int tasks, bool had_quota);

/* For the collector. */
u64 ixs_tally_untracked(void);
unsigned int ixs_tally_unfreed(void);
struct ixs_event *ixs_tally_take_events(void);
void ixs_tally_take_comm(struct ixs_tally *tally, char *comm);
void ixs_tally_update_usage(struct ixs_tally *tally);
void ixs_tally_free(struct ixs_tally *tally, bool last_of_task);
void ixs_tally_end_all(void);

#endif
