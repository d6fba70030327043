/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A spill takes the counts of tasks that have no tally. It is shared by their
 * process or, as the reserve runs out, by their cgroup or their owner. Counts by
 * file system that find no room in a delta go to a spill of their owner.
 */
#ifndef IXS_SPILL_H
#define IXS_SPILL_H

#include <linux/atomic.h>
#include <linux/refcount.h>

#include "counts.h"
#include "identity.h"

struct ixs_spill {
	struct hlist_node hash;		/* read under RCU */
	struct ixs_identity identity;	/* never a tid; the coarser, the more is NULL */
	refcount_t users;		/* one more than the CPUs that are adding to it */
	char comm[TASK_COMM_LEN];	/* under spill_lock */
	union {
		struct list_head link;	/* under spill_lock, then the collector's */
		struct rcu_head rcu;
	};
	atomic64_t words[IXS_NR_WORDS];
};

/* For probes. This never fails, but may return a spill coarser than was asked for. */
struct ixs_spill *ixs_spill_for_task(const struct ixs_identity *identity,
				     struct task_struct *task);
void ixs_spill_put(struct ixs_spill *spill);

/* For probes. Adds to one word of the owner's remainder among the mount rows. */
void ixs_spill_for_mounts(kuid_t owner, unsigned int account, unsigned int word, u64 more);

/* Adds to @n words from @first on what @live has gained over @drained. */
void ixs_spill_drain(struct ixs_spill *spill, unsigned int first, const u64 *live, u64 *drained,
		     unsigned int n);

/* For the collector. */
typedef void ixs_spill_sink(const struct ixs_identity *identity, const char *comm,
			    const struct ixs_counts *counts);
void ixs_spills_collect(ixs_spill_sink *sink);
unsigned int ixs_spills_unseen(void);
u64 ixs_spills_overflowed(void);

#endif
