// SPDX-License-Identifier: GPL-2.0-only
/* Works out what a blocked task waits for, from the system call that it is in. */
#include <linux/sched/task_stack.h>

#include "arch/calls.h"
#include "count/descriptor.h"
#include "count/wait.h"

/* One found asleep may wake, and close the descriptor itself. */
static __always_inline bool is_data(struct task_struct *task, u32 fd)
{
	struct ixs_file file = task == current ? ixs_file_of(task, fd) :
						 ixs_file_in(task->files, fd, true);

	return ixs_file_type(file) == IXS_FILE_DATA;
}

static __always_inline u8 wait_in_call(struct task_struct *task, struct pt_regs *regs)
{
	bool is_32 = ixs_call_is_32(task), on_file;
	enum ixs_call call = is_32 ? ixs_call_of(regs, true) : ixs_call_of(regs, false);

	if (call == IXS_CALL_READ || call == IXS_CALL_WRITE)
		on_file = task->files && is_data(task, ixs_call_argument(regs, is_32, 0));
	else if (call == IXS_CALL_FUTEX || call == IXS_CALL_FUTEX_WAIT)
		return IXSTAT_LCK_NS;
	else if (call == IXS_CALL_URING_ENTER)
		on_file = task->in_iowait;
	/* A wait for the pipe or the socket at the other end can be interrupted. */
	else if (call == IXS_CALL_SENDFILE || call == IXS_CALL_SPLICE)
		on_file = ixs_state_of(task) & TASK_UNINTERRUPTIBLE;
	else
		on_file = call >= IXS_CALL_CLOSE && call <= IXS_CALL_AIO_SUBMIT;
	return on_file ? IXSTAT_IO_NS : IXS_NO_WAIT;
}

/* At its switch out, or under its task_lock(). */
notrace u8 ixs_wait_of(struct task_struct *task)
{
	struct pt_regs *regs = task_pt_regs(task);
	u8 wait;

	if (task->flags & (PF_EXITING | PF_KTHREAD))
		return IXS_NO_WAIT;
	wait = wait_in_call(task, regs);
	/* One that is stopped or frozen within a call waits for neither. */
	if (!wait || !ixs_call_in_progress(regs) || !(ixs_state_of(task) & TASK_NORMAL))
		return IXS_NO_WAIT;
	return wait;
}
