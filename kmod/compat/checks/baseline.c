// SPDX-License-Identifier: GPL-2.0-only
/* Compiles on every kernel that can run ixstat. */
#include <linux/module.h>

#ifndef CONFIG_X86_64
#error "ixstat needs CONFIG_X86_64"
#endif
#ifndef CONFIG_SMP
#error "ixstat needs CONFIG_SMP"
#endif
#ifndef CONFIG_FTRACE_SYSCALLS
#error "ixstat needs CONFIG_FTRACE_SYSCALLS"
#endif
#ifndef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
#error "ixstat needs CONFIG_DYNAMIC_FTRACE_WITH_ARGS"
#endif
#ifndef CONFIG_SCHED_INFO
#error "ixstat needs CONFIG_SCHED_INFO"
#endif
#ifndef CONFIG_CGROUPS
#error "ixstat needs CONFIG_CGROUPS"
#endif
#ifndef CONFIG_NET
#error "ixstat needs CONFIG_NET"
#endif
