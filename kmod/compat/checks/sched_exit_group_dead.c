// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.16 told the sched_process_exit tracepoint whether the process has ended. */
#include <linux/mm_types.h>
#include <trace/events/sched.h>

void (*check)(void (*)(void *, struct task_struct *, bool)) =
	check_trace_callback_type_sched_process_exit;
