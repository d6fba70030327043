// SPDX-License-Identifier: GPL-2.0-only
/* Makes one mistake for each of the debug kernels' checks, to show that they work. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "lib/counts.h"

static int sink;

#ifdef CONFIG_KASAN

static void use_after_free(void)
{
	int *number = kzalloc(sizeof(*number), GFP_KERNEL), *stale = number;

	OPTIMIZER_HIDE_VAR(stale);
	kfree(number);
	WRITE_ONCE(sink, *stale);
}

static void shift_too_far(void)
{
	int places = 40;

	OPTIMIZER_HIDE_VAR(places);
	WRITE_ONCE(sink, 1 << places);
}

static void sleep_while_atomic(void)
{
	preempt_disable();
	might_sleep();
	preempt_enable();
}

static void dereference_without_rcu(void)
{
	WRITE_ONCE(sink, !rcu_dereference(current->real_parent));
}

static void leak(void)
{
	int i;

	/* It leaks several, as a stale pointer on some stack may hide one. */
	for (i = 0; i < 16; i++)
		WRITE_ONCE(sink, !kzalloc(64, GFP_KERNEL));
}

static void nest_a_lock_that_may_sleep(void)
{
	static DEFINE_RAW_SPINLOCK(outer);
	static DEFINE_SPINLOCK(inner);

	raw_spin_lock(&outer);
	spin_lock(&inner);
	spin_unlock(&inner);
	raw_spin_unlock(&outer);
}

/* A report of lockdep's or KASAN's turns off the checks of locks and RCU, so those come first. */
static void make_mistakes(void)
{
	sleep_while_atomic();
	dereference_without_rcu();
	nest_a_lock_that_may_sleep();
	use_after_free();
	shift_too_far();
	leak();
}

#else

static void race(struct work_struct *work)
{
	int i;

	for (i = 0; i < 200000; i++) {
		sink++;
		barrier();
	}
}

/* ixs_add() hides races with readers from KCSAN, and must not hide this one. */
static void share_a_count(struct work_struct *work)
{
	static u64 count;
	int i;

	for (i = 0; i < 200000; i++)
		ixs_add(&count, 1);
}

static void on_two_cpus(work_func_t mistake)
{
	static struct work_struct works[2];
	int cpu;

	for (cpu = 0; cpu < ARRAY_SIZE(works); cpu++) {
		INIT_WORK(&works[cpu], mistake);
		schedule_work_on(cpu, &works[cpu]);
	}
	for (cpu = 0; cpu < ARRAY_SIZE(works); cpu++)
		flush_work(&works[cpu]);
}

static void make_mistakes(void)
{
	on_two_cpus(race);
	on_two_cpus(share_a_count);
}

#endif

static int __init canary_init(void)
{
	make_mistakes();
	return 0;
}

module_init(canary_init);

MODULE_DESCRIPTION("Trips the debug kernels' checks");
MODULE_LICENSE("GPL");
