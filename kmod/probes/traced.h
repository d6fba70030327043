/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends a call to each trace that sees the running task. Task context, preemption off. */
#ifndef IXS_TRACED_H
#define IXS_TRACED_H

#include "count/cpu.h"
#include "count/watch.h"
#include "ixstat_trace.h"

struct linux_binprm;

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

/*
 * A read, a write or a sync that was not a system call of its own. Naming a file that
 * is not cached walks its parent directories. Once *@walks_left is 0, such a request is
 * counted as lost.
 */
void ixs_trace_request(enum ixstat_op op, struct file *file, u64 offset, long result,
		       unsigned int *walks_left);
void ixs_trace_request_on(enum ixstat_op op, u32 fd, u64 offset, long result,
			  unsigned int *walks_left);

#endif
