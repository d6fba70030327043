// SPDX-License-Identifier: GPL-2.0-only
/* Linux 5.11 gave ftrace callbacks a struct ftrace_regs. */
#include <linux/ftrace.h>

void *check = ftrace_get_regs;
