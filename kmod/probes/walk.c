// SPDX-License-Identifier: GPL-2.0-only
/* Which file system a path led to, and when a file system goes. */
#include <linux/kasan.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "count/filesystem.h"
#include "probes/probes.h"

/* How fs/namei.c's struct nameidata begins. */
struct walk {
	struct path path;
	struct qstr last;
	struct path root;
	struct inode *inode;	/* the last one reached */
};

/*
 * A walk that failed to start leaves its inode unset, and the layout above is
 * only our belief. So the read may fault, and what it yields is a hint: it is
 * checked against the real superblocks before anything follows it.
 */
static __always_inline struct super_block *peek_at(const struct walk *walk)
{
	struct inode *inode = kasan_reset_tag(walk->inode);
	unsigned long sb;

	if (unlikely((unsigned long)inode < PAGE_OFFSET || (void *)inode >= high_memory))
		return NULL;
	__get_kernel_nofault(&sb, &inode->i_sb, unsigned long, fault);
	return (void *)(sb & ~1UL);	/* never IXS_NO_SB */
fault:
	return NULL;
}

/* Task context. Every walk ends here, even a miss that never left the cache. */
static IXS_FUNCTION_PROBE(on_walk_end, regs)
{
	preempt_disable_notrace();
	this_cpu_read(ixs_cpus->tally)->walked = peek_at((void *)ftrace_regs_get_argument(regs, 0));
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

int ixs_probe_walks(void)
{
	int err = ixs_hook_function("generic_shutdown_super", on_shutdown);

	/* This one is static, so a compiler may have inlined it. */
	if (!err && ixs_hook_function("terminate_walk", on_walk_end))
		pr_notice("path calls count under an unknown file system\n");
	return err;
}
