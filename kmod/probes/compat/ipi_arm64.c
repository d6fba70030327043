// SPDX-License-Identifier: GPL-2.0-only
/* Before Linux 6.4, arm64 has one tracepoint for all IPIs, which tells them apart by name. */
#include <linux/cpumask.h>
#include <trace/events/ipi.h>

#include "probes/probes.h"

#ifndef HAVE_IPI_SEND_TRACEPOINTS

/* Any context. An NMI sends neither of these. */
static notrace void on_raise(void *data, const struct cpumask *targets, const char *reason)
{
	if (str_has_prefix(reason, "Function call"))
		ixs_count_sent(IXSTAT_XCAL, cpumask_weight(targets));
	else if (str_has_prefix(reason, "Rescheduling"))
		ixs_count_sent(IXSTAT_RESCHED, cpumask_weight(targets));
}

int ixs_hook_ipi_senders(void)
{
	return ixs_hook(ipi_raise, on_raise);
}

#endif
