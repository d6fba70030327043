/* SPDX-License-Identifier: GPL-2.0-only */
/* The records that describe threads, and the trace itself. All need interrupts off. */
#ifndef IXS_RECORD_H
#define IXS_RECORD_H

#include "trace/trace.h"

/* These need the thread's lock. */
void ixs_record_begin(struct ixs_thread *thread);
void ixs_record_end(struct ixs_thread *thread, enum ixstat_ending ending);
void ixs_record_gap(struct ixs_thread *thread, const u64 *sums);

/* Thread 0 is the total. */
void ixs_record_counts(struct ixs_trace *trace, u32 thread, const struct ixs_counts *counts);

/* Whether a thread's last calls with a name, its counts and its end would all fit. */
bool ixs_record_room_for_end(struct ixs_trace *trace);

void ixs_record_mark(struct ixs_trace *trace);

#endif
