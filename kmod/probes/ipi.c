// SPDX-License-Identifier: GPL-2.0-only
/* Cross-calls and reschedule interrupts, counted at the sender. */
#include <linux/cpumask.h>
#include <trace/events/ipi.h>

#include "probes/probes.h"

/*
 * Any context. A reschedule has no callback. A callback sent to the sender
 * itself is irq_work, which is neither, and is all that an NMI can send.
 */
static notrace void on_send_one(void *data, unsigned int target, unsigned long caller,
				void *callback)
{
	if (!callback)
		ixs_count_sent(IXSTAT_RESCHED, 1);
	else if (target != raw_smp_processor_id())
		ixs_count_sent(IXSTAT_XCAL, 1);
}

/* Task context, preemption off. */
static notrace void on_send_many(void *data, const struct cpumask *targets, unsigned long caller,
				 void *callback)
{
	ixs_count_sent(IXSTAT_XCAL, cpumask_weight(targets));
}

static int attach(void)
{
	if (!IS_ENABLED(HAVE_IPI_SEND_TRACEPOINTS))
		return ixs_hook_ipi_senders();
	return ixs_hook(ipi_send_cpu, on_send_one) ?: ixs_hook(ipi_send_cpumask, on_send_many);
}

/* A kernel that hides its IPIs, as a Xen guest may, can still count the rest. */
int ixs_probe_ipis(void)
{
	int err = attach();

	if (err == -ENOMEM)
		return err;
	if (err) {
		pr_notice("xcal and resched are not measured\n");
		ixs_measured &= ~(BIT_ULL(IXSTAT_XCAL) | BIT_ULL(IXSTAT_RESCHED));
	}
	return 0;
}
