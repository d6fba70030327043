// SPDX-License-Identifier: GPL-2.0-only
/* Birth, exec, renaming and exit. All run in task context, outside the scheduler. */
#include <linux/mm_types.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "collect.h"
#include "probes/probes.h"
#include "reserve.h"
#include "subscribers.h"

/* In the parent. Unlike sched_process_fork, this sees io_uring's workers too. */
static void on_birth(void *data, struct task_struct *child, unsigned long clone_flags)
{
	preempt_disable();
	ixs_tally_birth(child);
	if (ixs_reserve_low())
		ixs_collect_now();
	preempt_enable();
}

/* An exec may change the owner and, from a thread, the tid. */
static void on_exec(void *data, struct task_struct *task, pid_t old_tid,
		    struct linux_binprm *binary)
{
	preempt_disable();
	ixs_cpu_refresh(ixs_probe_cpu(data));
	ixs_tally_rename(task, task->comm);
	preempt_enable();
}

/* Before the name is set, and not always in the task that gets it. */
static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	/* The name of a set-uid program does not belong on its caller's row. */
	if (task == current && task->in_execve)
		return;
	preempt_disable();
	ixs_tally_rename(task, comm);
	preempt_enable();
}

/* The task will still run a little, and its tally lives until its last switch. */
static void on_exit(void *data, struct task_struct *task)
{
	preempt_disable();
	WRITE_ONCE(ixs_cpu_tally(ixs_probe_cpu(data), task)->exited, true);
	if (ixs_subscribers_exist())
		ixs_collect_soon();
	preempt_enable();
}

int ixs_probe_tasks(void)
{
	return ixs_hook(task_newtask, on_birth) ?:
	       ixs_hook(sched_process_exec, on_exec) ?:
	       ixs_hook(task_rename, on_rename) ?:
	       ixs_hook(sched_process_exit, on_exit);
}
