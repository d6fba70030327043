/* SPDX-License-Identifier: GPL-2.0-only */
/* Differences between kernels. The rest is written for the newest one. */
#ifndef IXS_COMPAT_H
#define IXS_COMPAT_H

#include <linux/fs.h>
#include <linux/preempt.h>
#include <linux/tracepoint.h>

#include "compat/features.h"

#ifndef HAVE_GET_FILE_ACTIVE
static inline struct file *get_file_active(struct file **slot)
{
	struct file *file = READ_ONCE(*slot);

	return file && get_file_rcu(file) ? file : NULL;
}
#endif

#ifndef HAVE_GENL_INFO_DUMP
#define genl_info_dump genl_dumpit_info
#endif

/*
 * Linux 6.13 made system call probes preemptible, and brought this macro to
 * declare them. Before that the tracepoint holds the guard for us.
 */
#ifdef __DECLARE_TRACE_SYSCALL
#define ixs_syscall_probe_begin()	preempt_disable_notrace()
#define ixs_syscall_probe_end()		preempt_enable_notrace()
#else
#define ixs_syscall_probe_begin()	do {} while (0)
#define ixs_syscall_probe_end()		do {} while (0)
#endif

#ifdef HAVE_USER_DUMPABLE
#define ixs_was_dumpable(task)		((task)->user_dumpable)
#else
#define ixs_was_dumpable(task)		false
#endif

#ifdef HAVE_SCHED_DELAYED
#define ixs_is_runnable(task)		(READ_ONCE((task)->on_rq) && !(task)->se.sched_delayed)
#else
#define ixs_is_runnable(task)		READ_ONCE((task)->on_rq)
#endif

#ifndef HAVE_FTRACE_REGS_GET_ARGUMENT
#define ftrace_regs_get_argument(fregs, n)	regs_get_kernel_argument(&(fregs)->regs, n)
#endif

#ifdef HAVE_IO_URING_TASK_COMPLETE
#define IXS_URING_HANDS_BACK	true
#else
#define IXS_URING_HANDS_BACK	false
#endif

#ifdef HAVE_IO_URING_FUTEX
#define IXS_IF_URING_6_7(...)		__VA_ARGS__
#else
#define IXS_IF_URING_6_7(...)
#endif

#ifdef HAVE_IO_URING_FTRUNCATE
#define IXS_IF_URING_6_9(...)		__VA_ARGS__
#else
#define IXS_IF_URING_6_9(...)
#endif

#ifndef HAVE_IPI_SEND_TRACEPOINTS
int ixs_hook_ipi_senders(void);
#endif

#endif
