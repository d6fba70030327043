// SPDX-License-Identifier: GPL-2.0-only
/* A fix that stable kernels also have: a task remembers, past its mm, if it was dumpable. */
#include <linux/sched.h>

struct task_struct check = { .user_dumpable = 1 };
