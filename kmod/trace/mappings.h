/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells a trace that takes samples where each process has its code, in order with the stacks.
 * So a stack can be named after its process has gone. All of these need preemption off.
 */
#ifndef IXS_MAPPINGS_H
#define IXS_MAPPINGS_H

#include "trace/trace.h"

/* For any thread, when the trace begins or ends to see it. */
void ixs_mappings_begin(struct ixs_trace *trace, struct task_struct *task);
void ixs_mappings_end(struct ixs_trace *trace, struct task_struct *task, u64 pid);

/* For the running task, in task context. @file is NULL for code that is made at run time. */
void ixs_mappings_exec(struct ixs_trace *trace);
void ixs_mappings_add(struct ixs_trace *trace, u64 start, u64 length, u64 offset, struct file *file);

#endif
