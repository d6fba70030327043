/* SPDX-License-Identifier: GPL-2.0-only */
/* Differences in ftrace and in tracepoints. */
#ifndef IXS_COMPAT_TRACING_H
#define IXS_COMPAT_TRACING_H

#include <linux/ftrace.h>
#include <linux/preempt.h>
#include <linux/tracepoint.h>

#include "compat/compat.h"

/* What makes ftrace pass a function's arguments, and do nothing more. */
#if !defined(HAVE_FTRACE_REGS)
#define IXS_FTRACE_FLAGS	(FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_RECURSION_SAFE)
#define ftrace_regs		pt_regs
#elif !defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define IXS_FTRACE_FLAGS	FTRACE_OPS_FL_SAVE_REGS
#else
#define IXS_FTRACE_FLAGS	0
#endif

/* Linux 5.10 does not export this. An empty filter takes no memory. */
#ifndef HAVE_FTRACE_FREE_FILTER
#define ftrace_free_filter(ops)	ftrace_set_filter(ops, NULL, 0, 1)
#endif

/* Linux 6.2 added this. Before, those registers were all that the structure held. */
#ifndef ftrace_regs_get_argument
#define ftrace_regs_get_argument(fregs, n)	regs_get_kernel_argument((struct pt_regs *)(fregs), n)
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

/*
 * For a tracepoint whose arguments have changed: defines @probe_adapted, which
 * takes this kernel's and calls @probe with the newest kernel's.
 */
#define IXS_ADAPT(event, probe)							\
	static notrace void probe##_adapted(void *data, IXS_TAKES_##event)	\
	{									\
		probe(data, IXS_GIVES_##event);					\
	}

#ifdef HAVE_SCHED_SWITCH_STATE
#define IXS_TAKES_sched_switch \
	bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int state
#define IXS_GIVES_sched_switch		preempt, prev, next, state
#else
/* A waker cannot make it runnable while the run-queue lock is held. */
#define IXS_TAKES_sched_switch		bool preempt, struct task_struct *prev, struct task_struct *next
#define IXS_GIVES_sched_switch		preempt, prev, next, ixs_state_of(prev)
#endif

#ifdef HAVE_SCHED_EXIT_GROUP_DEAD
#define IXS_TAKES_sched_process_exit	struct task_struct *task, bool group_dead
#define IXS_GIVES_sched_process_exit	task, group_dead
#else
#define IXS_TAKES_sched_process_exit	struct task_struct *task
#define IXS_GIVES_sched_process_exit	task, !atomic_read(&task->signal->live)
#endif

#ifdef HAVE_TASK_NEWTASK_U64
#define IXS_TAKES_task_newtask		struct task_struct *child, u64 flags
#else
#define IXS_TAKES_task_newtask		struct task_struct *child, unsigned long flags
#endif
#define IXS_GIVES_task_newtask		child, flags

#ifdef HAVE_FILEMAP_FOLIO
#define IXS_TAKES_mm_filemap_add_to_page_cache	struct folio *folio
#define IXS_GIVES_mm_filemap_add_to_page_cache	folio->mapping, folio_pos(folio), folio_size(folio)
#else
#define IXS_TAKES_mm_filemap_add_to_page_cache	struct page *page
#define IXS_GIVES_mm_filemap_add_to_page_cache	page->mapping, page_offset(page), page_size(page)
#endif

#ifdef HAVE_FOLIO_WAIT_WRITEBACK
#define IXS_TAKES_folio_wait_writeback	struct folio *folio, struct address_space *mapping
#define ixs_hook_writeback_wait(probe)	ixs_hook(folio_wait_writeback, probe)
#else
#define IXS_TAKES_folio_wait_writeback	struct page *page, struct address_space *mapping
#define ixs_hook_writeback_wait(probe)	ixs_hook(wait_on_page_writeback, probe)
#endif
#define IXS_GIVES_folio_wait_writeback	mapping

/* Probes for tracepoints that this kernel lacks still compile, and are never attached. */
#ifndef HAVE_CONTENTION_TRACEPOINTS
enum { LCB_F_READ = 1, LCB_F_WRITE = 2, LCB_F_MUTEX = 4 };
#define check_trace_callback_type_contention_begin(probe)	((void)0)
#define check_trace_callback_type_contention_end(probe)		((void)0)
#endif

#ifndef HAVE_IPI_SEND_TRACEPOINTS
#define check_trace_callback_type_ipi_send_cpu(probe)		((void)0)
#define check_trace_callback_type_ipi_send_cpumask(probe)	((void)0)
#endif

/* Stands in for those two. */
int ixs_hook_ipi_senders(void);

#endif
