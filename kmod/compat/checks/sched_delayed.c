// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.12 may leave a task that has gone to sleep on its run queue for a while. */
#include <linux/sched.h>

struct sched_entity check = { .sched_delayed = 1 };
