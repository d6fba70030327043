/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells which file system each line of a mountinfo file stands for. Its device number cannot:
 * Lustre gives one number to several superblocks, and other numbers are used again.
 */
#ifndef IXS_MOUNTINFO_H
#define IXS_MOUNTINFO_H

#include "lib/reader.h"

/* @serial is 0 for a file system that has not been used. Returns false if it has no room. */
typedef bool ixs_mount_sink(void *context, u32 mount_id, u64 serial);

/*
 * Goes through the mounts that the caller's open mountinfo file @fd lists, from @position,
 * which starts at 0. Returns 0 at the end, 1 if @sink was full, or an error.
 */
int ixs_mountinfo_list(const struct ixs_reader *reader, int fd, loff_t *position,
		       ixs_mount_sink *sink, void *context);

#endif
