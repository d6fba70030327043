/* SPDX-License-Identifier: GPL-2.0-only */
/* What each architecture provides. probes/calls.h describes its part. */
#ifndef IXS_ARCH_H
#define IXS_ARCH_H

#include <linux/sched.h>
#include <asm/syscall.h>

#include "arch/classes.h"

unsigned int ixs_call_number(struct pt_regs *regs, bool is_32);

/* In the order of DWARF. Returns how many there are, which is none for 32-bit code. */
unsigned int ixs_user_registers(struct pt_regs *regs, u64 *registers);

/* The running task's, as it was at the last switch. */
unsigned long ixs_thread_pointer(void);

/* Timer, reschedule and like interrupts that kstat_cpu_irqs_sum() leaves out. */
u32 ixs_arch_interrupts(unsigned int cpu);

#ifdef CONFIG_ARM64
#include "arch/arm64.h"
#else
#include "arch/x86.h"
#endif

#endif
