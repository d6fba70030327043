// SPDX-License-Identifier: GPL-2.0-only
/* Linux 5.14 renamed a task's state to __state. */
#include <linux/sched.h>

struct task_struct check = { .__state = 0 };
