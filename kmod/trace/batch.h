/* SPDX-License-Identifier: GPL-2.0-only */
/* Packs a thread's calls, and folds those that repeat. */
#ifndef IXS_BATCH_H
#define IXS_BATCH_H

#include "trace/trace.h"

/* For the thread itself, preemption off. */
void ixs_batch_add(struct ixs_thread *thread, const struct ixs_traced_call *call);
/* The same in registers, for a read or a write that the thread entered and that ends now. */
void ixs_batch_add_transfer(struct ixs_thread *thread, enum ixstat_op op, u64 name, u64 offset,
			    u32 moved, u32 handoffs);
void ixs_batch_send(struct ixs_thread *thread, enum ixs_urgency urgency);

/* Needs the thread's lock. */
void ixs_batch_flush(struct ixs_thread *thread, enum ixs_urgency urgency);

/* For the reader. Returns false if the ring filled before all that is due was in it. */
bool ixs_batches_flush(struct ixs_trace *trace);

#endif
