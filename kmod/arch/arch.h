/* SPDX-License-Identifier: GPL-2.0-only */
/* What each architecture provides. probes/calls.h describes its part. */
#ifndef IXS_ARCH_H
#define IXS_ARCH_H

#include <linux/sched.h>
#include <asm/syscall.h>

#include "arch/classes.h"

unsigned int ixs_call_number(struct pt_regs *regs, bool is_32);

/* Timer, reschedule and like interrupts that kstat_cpu_irqs_sum() leaves out. */
u32 ixs_arch_interrupts(unsigned int cpu);

#ifdef CONFIG_ARM64
#include "arch/arm64.h"
#else
#include "arch/x86.h"
#endif

#endif
