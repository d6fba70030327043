/* SPDX-License-Identifier: GPL-2.0-only */
/* Differences in how x86 counts the interrupts that have no descriptor. */
#ifndef IXS_COMPAT_IRQ_STAT_H
#define IXS_COMPAT_IRQ_STAT_H

#include <linux/hardirq.h>

#include "compat/features.h"

#ifdef HAVE_IRQ_STAT_COUNTS
#define ixs_irq_count(stat, kind)	READ_ONCE((stat)->counts[IRQ_COUNT_##kind])
#else
#define ixs_irq_count(stat, kind)	READ_ONCE((stat)->IXS_IRQ_##kind)
#define IXS_IRQ_NMI			__nmi_count
#define IXS_IRQ_APIC_TIMER		apic_timer_irqs
#define IXS_IRQ_IRQ_WORK		apic_irq_work_irqs
#define IXS_IRQ_RESCHEDULE		irq_resched_count
#define IXS_IRQ_CALL_FUNCTION		irq_call_count
#endif

#endif
