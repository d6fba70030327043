// SPDX-License-Identifier: GPL-2.0-only
/* Birth, exec, renaming, moves and exit. All run in task context, outside the scheduler. */
#include <linux/mm_types.h>
#include <linux/sched/signal.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "count/watch.h"
#include "probes/probes.h"
#include "probes/traced.h"
#include "rows/collect.h"
#include "trace/follow.h"

/* A child starts with its parent's watches and traces, which may be new to the parent too. */
static void inherit(struct ixs_cpu *cpu, struct ixs_tally *tally, struct task_struct *child)
{
	u32 stamp = ixs_stamp_before_looking(child);

	if (cpu->tally->stamp != ixs_user_stamp(current))
		ixs_cpu_refresh(cpu);
	ixs_follow_birth(child);
	if (!tally)
		return;
	tally->stamp_unless_watched = cpu->tally->stamp_unless_watched;
	tally->watches = ixs_observers_of(tally, child);
	tally->stamp = ixs_identity_holds(&tally->identity, child) ? stamp : stamp | IXS_NO_MM;
}

/* In the parent. Unlike sched_process_fork, this sees io_uring's workers too. */
static void on_birth(void *data, struct task_struct *child, u64 clone_flags)
{
	struct ixs_tally *tally;

	preempt_disable();
	tally = ixs_tally_birth(child);
	if (current->mm && ixs_params.syscalls)
		inherit(ixs_probe_cpu(data), tally, child);
	ixs_collect_if_needed();
	preempt_enable();
}

IXS_ADAPT(task_newtask, on_birth)

/* An exec may change the owner and, from a thread, the tid. */
static void on_exec(void *data, struct task_struct *task, pid_t old_tid,
		    struct linux_binprm *binary)
{
	preempt_disable();
	ixs_cpu_refresh(ixs_probe_cpu(data));
	ixs_tally_rename(task, task->comm);
	if (ixs_is_traced(ixs_probe_cpu(data)))
		ixs_trace_exec(binary);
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
static void on_exit(void *data, struct task_struct *task, bool group_dead)
{
	struct ixs_tally *tally;

	preempt_disable();
	tally = ixs_cpu_tally(ixs_probe_cpu(data), task);
	WRITE_ONCE(tally->exited, true);
	ixs_follow_exit(tally);
	ixs_collect_after_exit();
	preempt_enable();
}

IXS_ADAPT(sched_process_exit, on_exit)

/* After the move. Each task looks for itself, at its next event. */
static void on_move(void *data, struct cgroup *to, const char *path, struct task_struct *task,
		    bool whole_process)
{
	ixs_epoch_advance();
}

/* The controller that we follow may have changed its hierarchy. */
static void on_hierarchy(void *data, struct cgroup_root *root)
{
	ixs_epoch_advance();
}

int ixs_probe_tasks(void)
{
	return ixs_hook(task_newtask, on_birth_adapted) ?:
	       ixs_hook(sched_process_exec, on_exec) ?:
	       ixs_hook(task_rename, on_rename) ?:
	       ixs_hook(sched_process_exit, on_exit_adapted) ?:
	       ixs_hook(cgroup_attach_task, on_move) ?:
	       ixs_hook(cgroup_transfer_tasks, on_move) ?:
	       ixs_hook(cgroup_setup_root, on_hierarchy) ?:
	       ixs_hook(cgroup_remount, on_hierarchy);
}
