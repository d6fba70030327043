// SPDX-License-Identifier: GPL-2.0-only
/* Linux 5.18 gave the sched_switch tracepoint the state that it acted on. */
#include <linux/mm_types.h>
#include <trace/events/sched.h>

void (*check)(void (*)(void *, bool, struct task_struct *, struct task_struct *, unsigned int)) =
	check_trace_callback_type_sched_switch;
