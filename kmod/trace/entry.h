/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Measures a traced call from its entry: its time, its sleep, and what it made the page
 * cache fetch. Each @counts is the task's counters as they are now. Preemption off.
 */
#ifndef IXS_ENTRY_H
#define IXS_ENTRY_H

#include "count/wait.h"
#include "trace/trace.h"

static __always_inline void ixs_entry_note_counts(struct ixs_thread *thread, const u64 *counts)
{
	WRITE_ONCE(thread->io_before, counts[IXSTAT_IO_NS]);
	WRITE_ONCE(thread->ipc_before, counts[IXSTAT_IPC_NS]);
	WRITE_ONCE(thread->paged_before, counts[IXSTAT_PAGED_BYTES]);
}

static __always_inline void ixs_entry_note(struct ixs_thread *thread, const u64 *counts, u64 now)
{
	ixs_entry_note_counts(thread, counts);
	WRITE_ONCE(thread->entered, now);
}

/* Whether the call may have notes, or a fault that must go before it. */
static __always_inline bool ixs_entry_has_more(const struct ixs_thread *thread, const u64 *counts)
{
	return unlikely(thread->io_before != counts[IXSTAT_IO_NS] ||
			thread->paged_before != counts[IXSTAT_PAGED_BYTES] || READ_ONCE(thread->fault.name));
}

static __always_inline u64 ixs_entry_ipc(const struct ixs_thread *thread, const u64 *counts)
{
	return ixs_elapsed(READ_ONCE(thread->ipc_before), counts[IXSTAT_IPC_NS]);
}

/* What a fallback tally counts is mixed with the counts of other tasks. */
static inline u64 ixs_entry_paged(const struct ixs_thread *thread, const u64 *counts)
{
	if (READ_ONCE(thread->uncounted))
		return 0;
	return ixs_elapsed(READ_ONCE(thread->paged_before), counts[IXSTAT_PAGED_BYTES]);
}

static inline void ixs_entry_measure(struct ixs_thread *thread, const struct ixs_wait *wait,
				     const u64 *counts, struct ixs_traced_call *call)
{
	if (!READ_ONCE(thread->entered) || READ_ONCE(thread->uncounted))
		return;
	call->notes[IXSTAT_NOTE_SLEPT_NS] = ixs_elapsed(READ_ONCE(thread->io_before), counts[IXSTAT_IO_NS]);
	call->notes[IXSTAT_NOTE_PAGED_BYTES] = ixs_entry_paged(thread, counts);
	if (call->op == IXSTAT_OP_LOCK)
		call->notes[IXSTAT_NOTE_SERVER_NS] =
			ixs_elapsed(ixs_elapsed(READ_ONCE(wait->flk_before), counts[IXSTAT_FLK_NS]),
				    call->notes[IXSTAT_NOTE_SLEPT_NS]);
	if (call->op != IXSTAT_OP_AWAIT)
		call->notes[IXSTAT_NOTE_IPC_NS] = ixs_entry_ipc(thread, counts);
	call->notes[IXSTAT_NOTE_EARLIER_NS] = READ_ONCE(thread->earlier_ns);
	WRITE_ONCE(thread->earlier_ns, 0);
}

#endif
