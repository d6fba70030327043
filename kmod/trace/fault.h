/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Page faults on mapped files. The kernel has no hook at the end of a fault, so a thread
 * keeps its last one until it does something else, or until the reader comes for its batch.
 *
 * Each @counts is the task's counters as they are now, or NULL if they are not known.
 * Preemption off.
 */
#ifndef IXS_FAULT_H
#define IXS_FAULT_H

#include "trace/trace.h"

/* A fault passes several of these steps, and some again after a sleep. */
enum ixs_fault_step {
	IXS_FAULT_MAPS,		/* what is in the page cache */
	IXS_FAULT_ASKS,		/* the file system, for a page or for leave to write to it */
};

/* Whether the running task is still in its last fault. */
bool ixs_fault_goes_on(struct ixs_thread *thread, u64 offset);

/* Likewise for any task that is alive, whichever page it is on. Needs the thread's lock. */
bool ixs_fault_in_progress(const struct ixs_thread *thread);

/* For the running task. Only the name, the offset and the flags of @fault need be set. */
void ixs_fault_begin(struct ixs_thread *thread, const u64 *counts, const struct ixs_fault *fault);
void ixs_fault_step(struct ixs_thread *thread, const u64 *counts, enum ixs_fault_step step);
void ixs_fault_send(struct ixs_thread *thread, const u64 *counts);

/*
 * For another task, whose lock is held. @page and @sb are those of its struct ixs_wait. Sets the
 * name, the offset and whether it writes, if the file can be had at once. This needs preemption on.
 */
void ixs_fault_identify(struct ixs_trace *trace, struct task_struct *task, unsigned long page,
			const struct super_block *sb, struct ixs_fault *fault);

/* For a thread that has just begun in the middle of @fault. Needs the thread's lock. */
void ixs_fault_adopt(struct ixs_thread *thread, const u64 *counts, const struct ixs_fault *fault);

/* These need the thread's lock. The first is for the reader, and returns false if it is too soon. */
bool ixs_fault_pack_if_over(struct ixs_thread *thread);
void ixs_fault_pack(struct ixs_thread *thread, const u64 *counts, bool unfinished);

#endif
