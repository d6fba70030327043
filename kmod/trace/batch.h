/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers a thread's calls, and moves them into the ring. */
#ifndef IXS_BATCH_H
#define IXS_BATCH_H

#include "trace/trace.h"

/* For the thread itself, preemption off. */
void ixs_batch_add(struct ixs_thread *thread, const struct ixs_traced_call *call);
void ixs_batch_send(struct ixs_thread *thread, enum ixs_urgency urgency);

/* These need the thread's lock. The first makes the reader come for the batch. */
void ixs_batch_list(struct ixs_thread *thread);
void ixs_batch_pack(struct ixs_thread *thread, const struct ixs_traced_call *call);
void ixs_batch_flush(struct ixs_thread *thread, enum ixs_urgency urgency);

/* For the reader. Returns false if the ring filled before all that is due was in it. */
bool ixs_batches_flush(struct ixs_trace *trace);

#endif
