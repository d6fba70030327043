// SPDX-License-Identifier: GPL-2.0-only
/* By Linux 7.3, whether a task is dumpable had moved out of its mm. */
#include <linux/sched/exec_state.h>

struct task_exec_state check = { .dumpable = TASK_DUMPABLE_OWNER };
