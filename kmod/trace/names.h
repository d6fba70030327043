/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells a trace's reader each name once, and a number for it after that. These
 * are for the running task, preemption off. They return the name's serial
 * number, or 0 if it was lost.
 */
#ifndef IXS_NAMES_H
#define IXS_NAMES_H

#include <linux/fs_struct.h>

#include "trace/path.h"
#include "trace/trace.h"

/* So few are new between two marks that a number is out of use before it comes round again. */
#define IXS_NAMES_A_MARK	(IXSTAT_MAX_NAME / 8)

#define IXS_NAME_ROOM		(IXS_MAX_TEXT - PATH_MAX)

/* This CPU's room for the text of a name. */
char *ixs_name_buffer(void);

u64 ixs_name_file(struct ixs_trace *trace, struct file *file, enum ixs_urgency urgency);

/* Both take @length bytes from the buffer. @walked may be any pointer at all. */
u64 ixs_name_text(struct ixs_trace *trace, size_t length, enum ixs_urgency urgency);
u64 ixs_name_path(struct ixs_trace *trace, const struct path *start, size_t length,
		  struct super_block *walked, enum ixs_urgency urgency);

static __always_inline bool ixs_name_is_fresh(struct ixs_trace *trace, u64 serial)
{
	return READ_ONCE(trace->last_name) - serial < 2 * IXS_NAMES_A_MARK;
}

/*
 * Spares the climb to the root for a file that a thread uses again and again.
 * Sets @key, which holds until the file is deleted, or anything at all is renamed.
 * Returns the file's place, which has its name if it has that key.
 */
static __always_inline struct ixs_known_name *ixs_name_at_hand(struct ixs_thread *thread, u32 fd,
							       struct file *file, u64 *key)
{
	struct dentry *dentry = file->f_path.dentry;
	u64 changes = (u64)READ_ONCE(rename_lock.seqcount.seqcount.sequence) << 32 |
		      READ_ONCE(dentry->d_seq.seqcount.sequence);

	*key = ixs_mix((unsigned long)dentry, rol64((unsigned long)file->f_path.mnt, 32)) + changes;
	*key = ixs_mix(*key, file_inode(file)->i_ino + ((u64)file_inode(file)->i_generation << 32));
	*key ^= READ_ONCE(dentry->d_name.hash_len) + (unsigned long)READ_ONCE(current->fs->root.dentry);
	return &thread->open_files[fd % ARRAY_SIZE(thread->open_files)];
}

/* The buffers, while there is any trace. */
int ixs_names_init(void);
void ixs_names_free(void);

#endif
