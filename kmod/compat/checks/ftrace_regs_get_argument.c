// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.2 added accessors for the registers that ftrace saves. */
#include <linux/ftrace.h>

#ifndef ftrace_regs_get_argument
#error
#endif
