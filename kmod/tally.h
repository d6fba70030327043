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

#include "counts.h"
#include "identity.h"

struct ixs_row;

struct ixs_event {
	struct list_head link;
	enum {
		IXS_BEGAN,
		IXS_DIED,
		IXS_CHANGED_OWNER,
	} type;
};

struct ixs_tally {
	/* Read under RCU by every CPU's look-ups, so apart from the counts. */
	struct hlist_node hash;
	struct task_struct *task;	/* only ever compared */
	struct ixs_identity identity;
	/* The tally that this one carries on from, under the same owner. */
	struct ixs_tally *predecessor;

	/* Written only by the CPU that runs the task. */
	u64 turns;		/* odd while it runs */
	u64 nr_migrations;	/* the scheduler's count, as last seen */
	struct ixs_counts counts;
	bool exited;

	/* Under tally_lock. */
	bool renamed;
	char comm[TASK_COMM_LEN];
	char leader_comm[TASK_COMM_LEN];
	struct ixs_event began, ended;

	/* The collector's own. */
	union {
		struct list_head link;
		struct rcu_head rcu;
	};
	u64 turns_seen;
	struct ixs_row *task_row, *process_row, *cgroup_row;
};

#define IXS_TALLY_HASH_BITS	16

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

/* For probes: preemption off, any context but NMI. */
struct ixs_tally *ixs_tally_adopt(struct task_struct *task);
struct ixs_tally *ixs_tally_update(struct ixs_tally *tally, struct task_struct *task);
void ixs_tally_birth(struct task_struct *task);
void ixs_tally_death(struct task_struct *task);
void ixs_tally_rename(struct task_struct *task, const char *comm);

/* For the collector. */
void ixs_tally_adopt_existing(void);
bool ixs_tally_adopt_missed(void);
u64 ixs_tally_untracked(void);
void ixs_tally_take_events(struct list_head *events);
void ixs_tally_take_comm(struct ixs_tally *tally, char *comm);
void ixs_tally_free(struct ixs_tally *tally);
void ixs_tally_end_all(void);

#endif
