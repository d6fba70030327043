// SPDX-License-Identifier: GPL-2.0-only
/* Attaches probes to tracepoints, most of which are not exported, by name. */
#include <linux/tracepoint.h>

#include "compat/compat.h"
#include "probes/probes.h"

struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
};

static struct hook hooks[16];
static unsigned int nr_hooks;

u64 ixs_measured __read_mostly;

static void match(struct tracepoint *tracepoint, void *data)
{
	struct hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

int ixs_hook_attach(const char *name, void *probe)
{
	struct hook hook = { .name = name, .probe = probe };
	int err = -ENOENT;

	if (WARN_ON(nr_hooks == ARRAY_SIZE(hooks)))
		return -ENOSPC;
	for_each_kernel_tracepoint(match, &hook);
	if (hook.tracepoint)
		err = tracepoint_probe_register(hook.tracepoint, probe, (void __force *)ixs_cpus);
	if (err) {
		pr_err("cannot attach to tracepoint %s: %pe\n", name, ERR_PTR(err));
		return err;
	}
	hooks[nr_hooks++] = hook;
	return 0;
}

/* The switch probe comes first and goes last: the others rely on its pointer. */
int ixs_probes_attach(void)
{
	return ixs_probe_sched() ?: ixs_probe_tasks() ?: ixs_probe_ipis() ?: ixs_probe_syscalls();
}

/* Also undoes a failed attach. No probe is running when it returns. */
void ixs_probes_detach(void)
{
	ixs_ipi_kprobes_detach();
	while (nr_hooks) {
		struct hook *hook = &hooks[--nr_hooks];

		/* A preempted probe must not outlive the switch probe. */
		if (!nr_hooks)
			tracepoint_synchronize_unregister();
		tracepoint_probe_unregister(hook->tracepoint, hook->probe,
					    (void __force *)ixs_cpus);
	}
	tracepoint_synchronize_unregister();
}
