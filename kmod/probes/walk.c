// SPDX-License-Identifier: GPL-2.0-only
/* Which file system a path led to, and when a file system goes. */
#include "count/filesystem.h"
#include "count/walk.h"
#include "probes/probes.h"

/* Task context. Every walk ends here, even a miss that never left the cache. */
static IXS_FUNCTION_PROBE(on_walk_end, regs)
{
	struct ixs_walk *walk = (void *)ftrace_regs_get_argument(regs, 0);

	preempt_disable_notrace();
	this_cpu_read(ixs_cpus->tally)->walked = ixs_walked_sb(walk->inode);
	preempt_enable_notrace();
}

/* Task context, at the last unmount. */
static IXS_FUNCTION_PROBE(on_shutdown, regs)
{
	struct super_block *sb = (void *)ftrace_regs_get_argument(regs, 0);
	unsigned int cpu;

	ixs_filesystem_gone(sb);
	for_each_possible_cpu(cpu)
		ixs_slots_forget(&per_cpu_ptr(ixs_cpus, cpu)->slots, sb);
}

int ixs_probe_unmounts(void)
{
	return ixs_hook_function("generic_shutdown_super", on_shutdown);
}

void ixs_probe_walks(void)
{
	/* This one is static, so a compiler may have inlined it. */
	if (ixs_hook_function("terminate_walk", on_walk_end))
		pr_notice("path calls count under an unknown file system\n");
}
