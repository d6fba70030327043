/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Traces the requests of AIO and io_uring. Each gets a part of its thread's time in the
 * calls that submit and collect it. Task context, preemption off.
 */
#ifndef IXS_REQUESTS_H
#define IXS_REQUESTS_H

#include "count/cpu.h"
#include "trace/trace.h"

/* @whole is the system call, and its result is the number of requests. */
void ixs_trace_aio_entry(struct ixs_cpu *cpu, unsigned long requests, unsigned long n,
			 bool short_pointers);
void ixs_trace_aio_submitted(struct ixs_thread *thread, const struct ixs_traced_call *whole,
			     unsigned long requests, bool short_pointers);
void ixs_trace_aio_collected(struct ixs_thread *thread, const struct ixs_traced_call *whole,
			     unsigned long events);

/* @request is only compared. */
void ixs_trace_ring_submitted(const struct ixs_tally *tally, const void *request);
void ixs_trace_ring_completed(const struct ixs_tally *tally, const void *request, struct file *file,
			      enum ixstat_op op, u64 offset, long result);
void ixs_trace_ring_left(struct ixs_thread *thread, const struct ixs_traced_call *whole);

#endif
