// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.18 widened the task_newtask tracepoint's flags. */
#include <linux/sched/signal.h>
#include <trace/events/task.h>

void (*check)(void (*)(void *, struct task_struct *, u64)) =
	check_trace_callback_type_task_newtask;
