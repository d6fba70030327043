/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A muted thread's reads, writes and seeks take the path of an untraced task's. The
 * first of them begins a gap. The next call of another kind ends it, and the reader
 * gets what the thread's counters rose by. So each call is emitted or in a gap, never
 * both.
 */
#ifndef IXS_MUTE_H
#define IXS_MUTE_H

#include "count/cpu.h"
#include "trace/trace.h"

int ixs_mute(struct ixs_trace *trace, const struct ixstat_mute_request __user *from);

/* Mutes it, or with a @lead of 0 unmutes it. Returns false if it is hidden. Preemption off. */
bool ixs_set_lead(struct ixs_thread *thread, u32 lead);

/* For the running task, at the entry of a call. The first does nothing if it may not be muted. */
void ixs_gap_begin(struct ixs_cpu *cpu, struct ixs_thread *thread);
void ixs_gaps_end(struct ixs_tally *tally);

/* If it has one. @tally has the counts of its task. Preemption off. */
void ixs_gap_send(struct ixs_thread *thread, const struct ixs_tally *tally);

#endif
