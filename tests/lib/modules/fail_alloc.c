// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails allocations that ixstat makes, or that the kernel makes for it. Unlike the
 * kernel's fault injection, it reaches per-CPU memory too, and can fail each
 * place once, a place being the chain of calls from ixstat to the allocator.
 */
#include <linux/jhash.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/stacktrace.h>

static unsigned int new_places, period, failures;
static int loader;

module_param(new_places, uint, 0644);
MODULE_PARM_DESC(new_places, "How many more places to fail at, once each");
module_param(period, uint, 0644);
MODULE_PARM_DESC(period, "Also fail one allocation in so many");
module_param(loader, int, 0644);
MODULE_PARM_DESC(loader, "Fail only this task's allocations");
module_param(failures, uint, 0444);
MODULE_PARM_DESC(failures, "How many have failed");

static DEFINE_RAW_SPINLOCK(lock);	/* protects the counts above, and the following */
static struct module *victim;
static u32 places[2048];
static unsigned int nr_places, allocations;

/* The module's address differs from load to load. Returns 0 for code that is not its own. */
static unsigned long offset_in_victim(unsigned long address)
{
	if (within_module_mem_type(address, victim, MOD_TEXT))
		return 1 + address - (unsigned long)victim->mem[MOD_TEXT].base;
	return within_module_init(address, victim);
}

/* Returns 0 if the victim is not among the callers. */
static u32 place_of(const unsigned long *callers, unsigned int depth)
{
	u32 hash = 0, place = 0;
	unsigned int i;

	for (i = 0; i < depth; i++) {
		unsigned long offset = offset_in_victim(callers[i]);

		if (offset || callers[i] < MODULES_VADDR)
			hash = jhash_1word(offset ?: callers[i], hash);
		if (offset)
			place = hash;
	}
	return place;
}

static bool should_fail_at(u32 place)
{
	unsigned int i = 0;

	while (i < nr_places && places[i] != place)
		i++;
	if (i == nr_places && new_places && nr_places < ARRAY_SIZE(places)) {
		places[nr_places++] = place;
		new_places--;
		return true;
	}
	return period && ++allocations % period == 0;
}

static bool should_fail_now(gfp_t flags)
{
	unsigned long callers[48];
	unsigned int depth;
	bool fails;
	u32 place;

	/* The sanitizers' own allocations are atomic, or have __GFP_NOMEMALLOC. */
	if (!gfpflags_allow_blocking(flags) || (flags & (__GFP_NOFAIL | __GFP_NOMEMALLOC)))
		return false;
	if ((!new_places && !period) || (loader && loader != current->pid))
		return false;
	depth = stack_trace_save(callers, ARRAY_SIZE(callers), 0);
	raw_spin_lock(&lock);
	place = victim ? place_of(callers, depth) : 0;
	fails = place && should_fail_at(place);
	failures += fails;
	raw_spin_unlock(&lock);
	return fails;
}

static notrace long return_enomem(void)
{
	return -ENOMEM;
}

static notrace bool return_true(void)
{
	return true;
}

static notrace void *return_null(void)
{
	return NULL;
}

struct allocator {
	struct kprobe probe;
	unsigned int flags_argument;
	void *failure;	/* runs instead of the probed function */
};

static struct allocator allocators[] = {
	{ { .symbol_name = "should_failslab" }, 1, return_enomem },
	{ { .symbol_name = "should_fail_alloc_page" }, 0, return_true },
	{ { .symbol_name = "pcpu_alloc_noprof" }, 3, return_null },
};

static int on_allocation(struct kprobe *probe, struct pt_regs *regs)
{
	struct allocator *allocator = container_of(probe, struct allocator, probe);

	if (!should_fail_now(regs_get_kernel_argument(regs, allocator->flags_argument)))
		return 0;
	instruction_pointer_set(regs, (unsigned long)allocator->failure);
	return 1;
}

/* A probe may change the instruction pointer only if it has one of these. */
static void after_allocation(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data;

	if (strcmp(module->name, "ixstat"))
		return NOTIFY_DONE;
	raw_spin_lock(&lock);
	victim = state == MODULE_STATE_GOING ? NULL : module;
	raw_spin_unlock(&lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = on_module };

static void unregister_first(unsigned int n)
{
	while (n--)
		unregister_kprobe(&allocators[n].probe);
}

static int __init fail_alloc_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(allocators); i++) {
		int err;

		allocators[i].probe.pre_handler = on_allocation;
		allocators[i].probe.post_handler = after_allocation;
		err = register_kprobe(&allocators[i].probe);
		if (err) {
			unregister_first(i);
			return err;
		}
	}
	return register_module_notifier(&notifier);
}

static void __exit fail_alloc_exit(void)
{
	unregister_first(ARRAY_SIZE(allocators));
	unregister_module_notifier(&notifier);
	synchronize_rcu_tasks();	/* a task may still be in return_enomem() or its like */
}

module_init(fail_alloc_init);
module_exit(fail_alloc_exit);

MODULE_DESCRIPTION("Fails ixstat's allocations");
MODULE_LICENSE("GPL");
