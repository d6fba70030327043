/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends a call to each trace that sees the running task. Task context, preemption off. */
#ifndef IXS_TRACED_H
#define IXS_TRACED_H

#include "count/cpu.h"
#include "count/watch.h"
#include "ixstat_trace.h"

struct ixs_found_call;
struct ixs_trace;
struct linux_binprm;
struct vm_fault;

/* The others are only for a task of which this holds. */
static __always_inline bool ixs_is_traced(const struct ixs_cpu *cpu)
{
	return unlikely(cpu->tally->watches & IXS_TRACED);
}

/* The second is quicker, and only for a 64-bit call. */
void ixs_trace_any_syscall(const struct ixs_tally *tally, struct pt_regs *regs, long result,
			   struct super_block *walked);
void ixs_trace_syscall(const struct ixs_tally *tally, struct pt_regs *regs, long result,
		       struct super_block *walked);
void ixs_trace_exec(struct linux_binprm *binary);

/* The task asks a file system for a mapped page. This one is for any task. */
void ixs_trace_fault(struct vm_fault *fault);

/*
 * For the reader of a trace that has stopped, and may sleep. Sets the op, the name, the argument
 * and the notes that follow from those. The name is IXS_NO_FILE unless the call is on a file.
 */
void ixs_trace_unfinished(struct ixs_trace *trace, struct ixs_found_call *found);

#endif
