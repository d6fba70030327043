// SPDX-License-Identifier: GPL-2.0-only
/*
 * Before Linux 6.4, x86 has no tracepoint where an IPI is sent. Probe whatever
 * smp_ops points at, so that paravirtual senders are covered too.
 */
#include <linux/kprobes.h>
#include <linux/smp.h>

#include "compat/compat.h"
#include "probes/probes.h"

#ifndef HAVE_IPI_SEND_TRACEPOINTS

/* All three: any context but NMI, preemption off. */
static int on_call_many(struct kprobe *probe, struct pt_regs *regs)
{
	ixs_count_sent(IXSTAT_XCAL, cpumask_weight((void *)regs_get_kernel_argument(regs, 0)));
	return 0;
}

static int on_call_one(struct kprobe *probe, struct pt_regs *regs)
{
	ixs_count_sent(IXSTAT_XCAL, 1);
	return 0;
}

static int on_reschedule(struct kprobe *probe, struct pt_regs *regs)
{
	ixs_count_sent(IXSTAT_RESCHED, 1);
	return 0;
}

static struct kprobe call_many = { .pre_handler = on_call_many };
static struct kprobe call_one = { .pre_handler = on_call_one };
static struct kprobe reschedule = { .pre_handler = on_reschedule };
static struct kprobe *probes[] = { &call_many, &call_one, &reschedule };
static bool attached;

int ixs_ipi_kprobes_attach(void)
{
	int err;

	/* A breakpoint's handler runs as an NMI, and could not tell the sender. */
	if (!IS_ENABLED(CONFIG_KPROBES_ON_FTRACE))
		return -EOPNOTSUPP;

	call_many.addr = (kprobe_opcode_t *)smp_ops.send_call_func_ipi;
	call_one.addr = (kprobe_opcode_t *)smp_ops.send_call_func_single_ipi;
	reschedule.addr = (kprobe_opcode_t *)smp_ops.smp_send_reschedule;
	err = register_kprobes(probes, ARRAY_SIZE(probes));
	attached = !err;
	return err;
}

void ixs_ipi_kprobes_detach(void)
{
	if (attached)
		unregister_kprobes(probes, ARRAY_SIZE(probes));
}

#endif
