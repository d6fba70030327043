// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fs_struct.h>
#include <linux/uaccess.h>

#include "probes/telling.h"

/* Pipes, sockets and their like make up a name when asked. So does a memfd, which is a file. */
u64 ixs_name_if_any(struct ixs_trace *trace, struct file *file)
{
	const struct dentry_operations *ops = file ? file->f_path.dentry->d_op : NULL;

	if (!file || (ops && ops->d_dname && !ixs_holds_data(file)))
		return IXS_NO_FILE;
	return ixs_name_file(trace, file, IXS_ROUTINE);
}

u64 ixs_name_anew(struct ixs_trace *trace, struct file *file, bool data_only,
		  struct ixs_known_name *place, u64 key)
{
	if (!ixs_holds_data(file))
		return data_only ? IXS_NO_FILE : ixs_name_if_any(trace, file);
	place->serial = ixs_name_file(trace, file, IXS_ROUTINE);
	place->key = place->serial ? key : 0;
	return place->serial;
}

u64 ixs_name_descriptor(struct ixs_thread *thread, u32 fd)
{
	bool held;
	struct file *file = ixs_hold(fd, &held);
	u64 name = ixs_name_open(thread, fd, file, false);

	ixs_release(file, held);
	return name;
}

/* Into the name buffer. The kernel has just read it, so it is there unless it was taken away. */
long ixs_fetch_text(unsigned long from, long room)
{
	long length;

	pagefault_disable();
	length = strncpy_from_user(ixs_name_buffer(), (const char __user *)from, room);
	pagefault_enable();
	return length;
}

/* Of the path that is in the name buffer. */
u64 ixs_name_fetched(struct ixs_thread *thread, int directory, long length,
		     struct super_block *walked, enum ixs_urgency urgency)
{
	struct file *file;
	bool held;
	u64 name;

	if (length && *ixs_name_buffer() == '/')
		return ixs_name_path(thread->trace, NULL, length, walked, urgency);
	if (directory == AT_FDCWD)
		return ixs_name_path(thread->trace, &current->fs->pwd, length, walked, urgency);
	if (!length)
		return ixs_name_descriptor(thread, directory);
	file = ixs_hold(directory, &held);
	name = file ? ixs_name_path(thread->trace, &file->f_path, length, walked, urgency) : IXS_NO_FILE;
	ixs_release(file, held);
	return name;
}

void ixs_note_lost(struct ixs_trace *trace)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&trace->ring.lock, flags);
	trace->lost_calls++;
	raw_spin_unlock_irqrestore(&trace->ring.lock, flags);
}
