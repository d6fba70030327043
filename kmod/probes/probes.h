/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * No probe allocates, sleeps or prints, and only birth and exit wake anything.
 * Each gets ixs_cpus as its data.
 */
#ifndef IXS_PROBES_H
#define IXS_PROBES_H

#include "cpu.h"

int ixs_hook_attach(const char *name, void *probe);

/* Tracepoints take a void *, so have the compiler check the probe's type. */
#define ixs_hook(event, probe) \
	(check_trace_callback_type_##event(probe), ixs_hook_attach(#event, probe))

int ixs_probe_sched(void);
int ixs_probe_tasks(void);
int ixs_probe_ipis(void);
int ixs_probe_syscalls(void);

int ixs_probes_attach(void);
void ixs_probes_detach(void);

static __always_inline struct ixs_cpu *ixs_probe_cpu(void *data)
{
	return this_cpu_ptr((struct ixs_cpu __percpu __force *)data);
}

/*
 * Counts what this CPU sends to others. From an interrupt, the task that
 * happens to be running had no part in it. Any context but NMI.
 */
static __always_inline void ixs_count_sent(enum ixstat_counter counter, unsigned int n)
{
	preempt_disable_notrace();
	this_cpu_add(ixs_cpus->counts[counter], n);
	if (in_task() && !ixs_is_idle(current))
		ixs_cpu_tally(this_cpu_ptr(ixs_cpus), current)->counts.of[counter] += n;
	preempt_enable_notrace();
}

#endif
