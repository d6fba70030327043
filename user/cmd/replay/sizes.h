/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows the sizes of files through the run, to find the inputs and the disk space that it needs. */
#ifndef IXSTAT_REPLAY_SIZES_H
#define IXSTAT_REPLAY_SIZES_H

#include "cmd/replay/vfs.h"

struct sizes {
	struct plan *plan;
	struct list extents;
	uint64_t bytes, files;	/* that the run has added by now */
};

/* Notes a size that the kernel gave. Only the first one tells the size before the run. */
void sizes_seen(struct inode *inode, uint64_t size);

/* Notes @count successful calls on an open file. */
void sizes_use(struct sizes *sizes, struct plan_call *call, uint64_t count);
void sizes_truncate(struct sizes *sizes, struct inode *inode, uint64_t size);

/* Puts @inode, which may be NULL, into @entry. */
void sizes_put(struct sizes *sizes, struct dentry *entry, struct inode *inode);

/* Lists the plan's inputs, and frees the rest. */
void sizes_finish(struct sizes *sizes, const struct vfs *vfs);

#endif
