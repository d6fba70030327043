// SPDX-License-Identifier: GPL-2.0-only
/* By Linux 7.3, x86 kept each CPU's own interrupts in an array. */
#include <linux/hardirq.h>

irq_cpustat_t check = { .counts[IRQ_COUNT_NMI] = 0 };
