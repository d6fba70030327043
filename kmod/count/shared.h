/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Shared counts are for tasks that have no tally. Such tasks share them by process or,
 * as the reserve runs out, by cgroup or by owner. Counts by file system that find no
 * room in a delta go to their owner's shared counts.
 */
#ifndef IXS_SHARED_H
#define IXS_SHARED_H

#include <linux/atomic.h>
#include <linux/refcount.h>

#include "count/identity.h"
#include "lib/counts.h"

struct ixs_shared {
	struct hlist_node hash;		/* read under RCU */
	struct ixs_identity identity;	/* never a tid; the coarser, the more is NULL */
	refcount_t users;		/* one more than the CPUs that are adding to it */
	char comm[TASK_COMM_LEN];	/* under shared_lock */
	struct list_head link;		/* under shared_lock, then the collector's */
	atomic64_t words[IXS_NR_WORDS];
};

/* For probes. This never fails, but may return the cgroup's or the owner's instead. */
struct ixs_shared *ixs_shared_for_task(const struct ixs_identity *identity,
				     struct task_struct *task);
void ixs_shared_put(struct ixs_shared *shared);

/* For probes. Adds to one word of the owner's remainder among the mount rows. */
void ixs_shared_for_mounts(kuid_t owner, unsigned int account, unsigned int word, u64 more);

/* Adds what @live has gained over @drained. */
void ixs_shared_drain(struct ixs_shared *shared, const struct ixs_live_counts *live,
		      struct ixs_live_counts *drained);

/* For the collector. */
typedef void ixs_counts_sink(const struct ixs_identity *identity, const char *comm,
			    const struct ixs_counts *counts);
void ixs_shared_collect(ixs_counts_sink *sink);
unsigned int ixs_shared_unseen(void);
u64 ixs_shared_overflowed(void);

#endif
