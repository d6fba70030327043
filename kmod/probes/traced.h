/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells each trace that sees the running task of a call. Task context, preemption off. */
#ifndef IXS_TRACED_H
#define IXS_TRACED_H

#include "cpu.h"
#include "ixstat_trace.h"
#include "watch.h"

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
 * A read, a write or a sync that was no system call of its own. A file that is not at hand
 * takes a climb to the root. Once *@climbs_left is spent, such a request is counted as lost.
 */
void ixs_trace_request(enum ixstat_op op, struct file *file, u64 offset, long result,
		       unsigned int *climbs_left);
void ixs_trace_request_on(enum ixstat_op op, u32 fd, u64 offset, long result,
			  unsigned int *climbs_left);

#endif
