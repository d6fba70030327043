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

/* Only the first five fields change once it is in the hash. */
struct ixs_filesystem {
	struct hlist_node hash;		/* read under RCU */
	struct super_block *sb;		/* only ever compared; NULL once it has gone */
	refcount_t users;		/* the hash is one */
	bool traced;			/* a trace has sent its serial */
	u8 nr_layers;			/* under filesystem_lock; 0 once it has gone */
	dev_t dev;
	u64 serial;
	u64 fsid;			/* the same each time that it is mounted, or 0 */
	const char *type;		/* as in mountinfo, such as fuse.sshfs */
	struct ixs_filesystem *layers[];	/* of an overlay; the texts follow them */
};

/* As IXSTAT_LAYERS_SIZE describes it. Empty, except for an overlay. */
static inline const char *ixs_filesystem_layers(const struct ixs_filesystem *filesystem)
{
	return filesystem->type + strlen(filesystem->type) + 1;
}

/*
 * For probes. @sb may be any pointer at all. Returns NULL if it is no live superblock,
 * and an error if the reserve is low.
 */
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
	if (!IS_ERR_OR_NULL(filesystem))
		refcount_dec(&filesystem->users);
}

/* 0 if it has none. @sb is only compared. */
u64 ixs_filesystem_serial(struct super_block *sb);

/* While there is a trace, a mounted file system that is marked as traced keeps its serial. */
void ixs_filesystems_set_tracing(bool tracing);

/* For the collector: forgets those that nothing refers to. */
void ixs_filesystems_sweep(void);

#endif
