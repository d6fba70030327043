/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is known of a mounted file system. No reference to its superblock is
 * held, since that would keep it from being unmounted.
 */
#ifndef IXS_FILESYSTEM_H
#define IXS_FILESYSTEM_H

#include <linux/fs.h>
#include <linux/refcount.h>

#define IXS_FSTYPE_SIZE	32

struct ixs_filesystem {
	struct hlist_node hash;		/* read under RCU */
	struct super_block *sb;		/* only ever compared; NULL once it has gone */
	refcount_t users;		/* the hash is one */
	u64 serial;
	u64 fsid;			/* the same each time that it is mounted, or 0 */
	dev_t dev;
	char type[IXS_FSTYPE_SIZE];
	struct rcu_head rcu;
};

/* For probes. @sb may be any pointer at all. Returns NULL if it is no live superblock. */
struct ixs_filesystem *ixs_filesystem_get(struct super_block *sb, unsigned int account);
void ixs_filesystem_gone(struct super_block *sb);

/* Any context: the last reference is the hash's, and only the sweep drops that. */
static inline void ixs_filesystem_hold(struct ixs_filesystem *filesystem)
{
	if (filesystem)
		refcount_inc(&filesystem->users);
}

static inline void ixs_filesystem_put(struct ixs_filesystem *filesystem)
{
	if (filesystem)
		refcount_dec(&filesystem->users);
}

/* For the collector: forgets those that nothing refers to. */
void ixs_filesystems_sweep(void);

#endif
