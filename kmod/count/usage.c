// SPDX-License-Identifier: GPL-2.0-only
#include <linux/math64.h>

#include "count/usage.h"
#include "count/wait.h"

/* A CPU without a tick holds time back until its task crosses into or out of the kernel. */
static void add_held_back(struct task_struct *task, u64 *user, u64 *system)
{
#ifdef CONFIG_VIRT_CPU_ACCOUNTING_GEN
	enum vtime_state state = READ_ONCE(task->vtime.state);

	if (likely(state < VTIME_SYS))
		return;
	*user += READ_ONCE(task->vtime.utime);
	*system += READ_ONCE(task->vtime.stime);
	*(state == VTIME_SYS ? system : user) +=
		ixs_elapsed(READ_ONCE(task->vtime.starttime), sched_clock());
#endif
}

/*
 * Time on a CPU is exact, and its split is sampled by the tick. Scale one by the
 * other as getrusage() does. The kernel's helper for that takes the run-queue lock.
 */
static u64 system_share(struct task_struct *task, u64 run_ns)
{
	u64 user = READ_ONCE(task->utime), system = READ_ONCE(task->stime);

	if (task->flags & PF_KTHREAD)
		return run_ns;
	add_held_back(task, &user, &system);
	return system ? mul_u64_u64_div_u64(run_ns, system, user + system) : 0;
}

void ixs_usage_start(struct ixs_usage *usage, struct task_struct *task)
{
	usage->run_ns = READ_ONCE(task->se.sum_exec_runtime);
	usage->sys_ns = system_share(task, usage->run_ns);
	usage->lat_ns = READ_ONCE(task->sched_info.run_delay);
	usage->minf = READ_ONCE(task->min_flt);
	usage->mjf = READ_ONCE(task->maj_flt);
}

void ixs_usage_update(struct ixs_usage *usage, struct task_struct *task, u64 unqueued_ns,
		      struct ixs_live_counts *counts)
{
	struct ixs_usage now;
	u64 ran;

	ixs_usage_start(&now, task);
	now.lat_ns += unqueued_ns;
	ran = now.run_ns - usage->run_ns;
	/* The split changes with each tick, but neither part may fall. */
	now.sys_ns = clamp(now.sys_ns, usage->sys_ns, usage->sys_ns + ran);

	ixs_add(&counts->of[IXSTAT_SYS_NS], now.sys_ns - usage->sys_ns);
	ixs_add(&counts->of[IXSTAT_USR_NS], ran - (now.sys_ns - usage->sys_ns));
	ixs_add(&counts->of[IXSTAT_LAT_NS], now.lat_ns - usage->lat_ns);
	ixs_add(&counts->of[IXSTAT_MINF], now.minf - usage->minf);
	ixs_add(&counts->of[IXSTAT_MJF], now.mjf - usage->mjf);
	*usage = now;
}
