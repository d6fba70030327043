// SPDX-License-Identifier: GPL-2.0-only
#include "probes/emit.h"

/* Pipes, sockets and their like have only a generated name. So does a memfd, which is a file. */
static bool has_name(struct file *file)
{
	const struct dentry_operations *ops = file->f_path.dentry->d_op;

	return !ops || !ops->d_dname;
}

/* Only a file that holds data is cached, so that a read need not check its type. */
u64 ixs_name_uncached(struct ixs_thread *thread, u32 fd, struct file *file, bool data_only)
{
	u64 stamp, serial;

	if (!ixs_holds_data(file))
		return data_only || !has_name(file) ? IXS_NO_FILE :
						      ixs_name_file(thread->trace, file, IXS_ROUTINE);
	stamp = ixs_file_stamp(file);
	smp_rmb();	/* a rename during the walk must invalidate the stamp */
	serial = ixs_name_file(thread->trace, file, IXS_ROUTINE);
	WRITE_ONCE(ixs_cached_name(thread, fd)->stamp, serial ? stamp : 0);
	ixs_cached_name(thread, fd)->serial = serial;
	return serial;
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

void ixs_note_lost(struct ixs_trace *trace)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&trace->ring.lock, flags);
	trace->lost_calls++;
	raw_spin_unlock_irqrestore(&trace->ring.lock, flags);
}
