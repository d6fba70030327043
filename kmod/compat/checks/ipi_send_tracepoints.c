// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.4 added the ipi_send_cpu and ipi_send_cpumask tracepoints. */
#include <linux/cpumask.h>
#include <trace/events/ipi.h>

void *check = check_trace_callback_type_ipi_send_cpu;
