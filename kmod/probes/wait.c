// SPDX-License-Identifier: GPL-2.0-only
/* Tells what a blocked task waits for, by the call that it is in. */
#include <linux/sched/task_stack.h>

#include "probes/calls.h"
#include "probes/file.h"

/* One found asleep may wake, and close the descriptor itself. */
static __always_inline bool is_data(struct task_struct *task, u32 fd)
{
	struct ixs_file file = task == current ? ixs_file_of(task, fd) :
						 ixs_file_in(task->files, fd, true);

	return ixs_file_type(file) == IXS_FILE_DATA;
}

/* At its switch out, or under its task_lock(). */
notrace u8 ixs_wait_of(struct task_struct *task)
{
	struct pt_regs *regs = task_pt_regs(task);
	bool is_32 = ixs_call_is_32(task), on_file;
	enum ixs_call call;

	/* A task that is stopped or frozen within a call waits for neither. */
	if (!ixs_call_in_progress(regs) || (task->flags & (PF_EXITING | PF_KTHREAD)) ||
	    !(READ_ONCE(task->__state) & TASK_NORMAL) || !task->files)
		return IXS_NO_WAIT;

	call = ixs_call_of(regs, is_32);
	switch (call) {
	case IXS_CALL_OTHER:
		return IXS_NO_WAIT;
	case IXS_CALL_FUTEX:
	case IXS_CALL_FUTEX_WAIT:
		return IXSTAT_LCK_NS;
	case IXS_CALL_READ:
	case IXS_CALL_WRITE:
		on_file = is_data(task, ixs_call_argument(regs, is_32, 0));
		break;
	case IXS_CALL_SENDFILE:
	case IXS_CALL_SPLICE:
		/* A wait for the pipe or the socket at the other end can be interrupted. */
		on_file = READ_ONCE(task->__state) & TASK_UNINTERRUPTIBLE;
		break;
	case IXS_CALL_URING_ENTER:
		on_file = task->in_iowait;
		break;
	default:
		on_file = call <= IXS_CALL_LAST_ON_FILES;
	}
	return on_file ? IXSTAT_IO_NS : IXS_NO_WAIT;
}
