// SPDX-License-Identifier: GPL-2.0-only
#include "arch/calls.h"
#include "probes/aio.h"
#include "probes/emit.h"
#include "probes/requests.h"
#include "trace/flight.h"

/* This bounds the time with preemption off. */
#define MAX_WALKS_A_CALL	1024

static u64 key_of_aio(u64 address)
{
	return ixs_mix((unsigned long)current->mm, address) | 1;
}

static u64 name_of_aio(struct ixs_thread *thread, const struct iocb *request, unsigned int *walks_left)
{
	enum ixstat_op op = ixs_aio_op(request);
	u64 name = IXS_NO_FILE;
	bool held;
	struct file *file = ixs_hold(request->aio_fildes, &held);

	if (file && op != IXSTAT_NR_OPS && (op == IXSTAT_OP_SYNC || ixs_holds_data(file)))
		name = ixs_name_requested(thread, file, ixs_opening(file, request->aio_fildes), walks_left);
	ixs_release(file, held);
	return name;
}

/* Another thread may collect a request before io_submit() returns. */
void ixs_trace_aio_entry(struct ixs_cpu *cpu, unsigned long requests, unsigned long n,
			 bool short_pointers)
{
	unsigned int i, walks_left = MAX_WALKS_A_CALL;
	struct ixs_thread *thread;
	u64 now = ixs_ticks();
	struct iocb request;

	ixs_cpu_tally(cpu, current);	/* its owner may have changed since its last call */
	for (i = 0; i < min_t(unsigned long, n, MAX_WALKS_A_CALL); i++) {
		u64 address = ixs_aio_read(&request, requests, i, short_pointers);

		if (!address)
			return;
		ixs_for_each_seen(thread)
			ixs_flight_begin(thread->trace, key_of_aio(address), now,
					 name_of_aio(thread, &request, &walks_left));
	}
}

static u64 share_before(u64 whole, u64 i, u64 n)
{
	return whole ? mul_u64_u64_div_u64(whole, i, n) : 0;
}

/* Nothing tells which of the @n requests in a call took its time, so each gets as much. */
static struct ixs_traced_call share_of(const struct ixs_traced_call *whole, unsigned int i, unsigned int n)
{
	u64 took = ixs_elapsed(whole->began, whole->ended);
	struct ixs_traced_call call = {
		.began = whole->began + share_before(took, i, n),
		.ended = whole->began + share_before(took, i + 1, n),
		.handoffs = whole->handoffs,
	};
	enum ixstat_note kind;

	for (kind = IXSTAT_NOTE_SLEPT_NS; kind <= IXSTAT_NOTE_PAGED_BYTES; kind++)
		call.notes[kind] = share_before(whole->notes[kind], i + 1, n) -
				   share_before(whole->notes[kind], i, n);
	return call;
}

void ixs_trace_aio_submitted(struct ixs_thread *thread, const struct ixs_traced_call *whole,
			     unsigned long requests, bool short_pointers)
{
	unsigned int i, n = min_t(u64, whole->result, IXS_MAX_AIO_REQUESTS), walks_left = MAX_WALKS_A_CALL;
	unsigned long iovecs_left = IXS_MAX_AIO_IOVECS;
	struct ixs_traced_call call;
	struct iocb request;

	for (i = 0; i < n; i++) {
		if (!ixs_aio_read(&request, requests, i, short_pointers))
			continue;
		call = share_of(whole, i, n);
		call.op = ixs_aio_op(&request);
		call.name = name_of_aio(thread, &request, &walks_left);
		if (call.op == IXSTAT_OP_SYNC) {
			call.argument = request.aio_lio_opcode == IOCB_CMD_FDSYNC;
		} else {
			call.argument = request.aio_offset;
			call.result = ixs_aio_bytes(&request, short_pointers, &iovecs_left);
		}
		ixs_emit(thread, &call);
	}
}

void ixs_trace_aio_collected(struct ixs_thread *thread, const struct ixs_traced_call *whole,
			     unsigned long events)
{
	unsigned int i, n = min_t(u64, whole->result, IXS_MAX_AIO_REQUESTS);
	struct io_event __user *from = (void __user *)events;
	struct ixs_traced_call call;
	struct ixs_flight flight;
	u64 address;

	for (i = 0; i < n && !copy_from_user_nofault(&address, &from[i].obj, sizeof(address)); i++) {
		flight = ixs_flight_end(thread->trace, key_of_aio(address));
		if (!flight.name || flight.name == IXS_NO_FILE || !ixs_name_is_known(thread->trace, flight.name))
			continue;
		call = share_of(whole, i, n);
		call.op = IXSTAT_OP_AWAIT;
		call.name = flight.name;
		ixs_flight_note(&flight, &call, whole->ended);
		ixs_batch_add(thread, &call);
	}
}

/* A ring's own threads make no calls, and a request may complete after any call. */
static bool is_in_ring(const struct ixs_thread *thread)
{
	struct pt_regs *regs = task_pt_regs(current);

	return thread->entered && ixs_call_in_progress(regs) &&
	       ixs_form_of(regs, ixs_call_is_32(current)) == IXS_FORM_URING_ENTER;
}

/* What the page cache fetched since a request was submitted is that request's. */
static void end_issuing(struct ixs_thread *thread, u64 paged_bytes)
{
	if (thread->issuing)
		WRITE_ONCE(thread->issuing->paged_bytes, paged_bytes);
	thread->issuing = NULL;
}

static void end_issuing_in_ring(struct ixs_thread *thread, const u64 *counts)
{
	if (!thread->issuing)
		return;
	ixs_fault_send(thread, counts);
	end_issuing(thread, ixs_entry_paged(thread, counts));
	WRITE_ONCE(thread->paged_before, counts[IXSTAT_PAGED_BYTES]);
}

void ixs_trace_ring_left(struct ixs_thread *thread, const struct ixs_traced_call *whole)
{
	end_issuing(thread, whole->notes[IXSTAT_NOTE_PAGED_BYTES]);
}

void ixs_trace_ring_submitted(const struct ixs_tally *tally, const void *request)
{
	struct ixs_flight *flight;
	struct ixs_thread *thread;
	u64 now = ixs_ticks();

	ixs_for_each_seen(thread) {
		bool in_ring = is_in_ring(thread);

		if (in_ring)
			end_issuing_in_ring(thread, tally->counts.of);
		flight = ixs_flight_begin(thread->trace, (unsigned long)request, now, 0);
		if (in_ring)
			thread->issuing = flight;
	}
}

/* It gets the time in io_uring_enter() since the last completion, as far as it was in flight. */
void ixs_trace_ring_completed(const struct ixs_tally *tally, const void *request, struct file *file,
			      enum ixstat_op op, u64 offset, long result)
{
	unsigned int walks_left = UINT_MAX;
	struct ixs_traced_call call;
	struct ixs_thread *thread;
	struct ixs_flight flight;
	u64 now = ixs_ticks();

	/* An exiting task may complete requests after it has given up its root. */
	if (!file || !current->fs || (op != IXSTAT_OP_SYNC && !ixs_holds_data(file)))
		return;
	ixs_for_each_seen(thread) {
		if (is_in_ring(thread)) {
			end_issuing_in_ring(thread, tally->counts.of);
			call = ixs_call_so_far(thread, tally, op, now);
			ixs_entry_note(thread, tally->counts.of, now);
		} else {
			ixs_fault_send(thread, tally->counts.of);
			call = ixs_call_for(tally, op, 0, now);
		}
		flight = ixs_flight_end(thread->trace, (unsigned long)request);
		ixs_flight_note(&flight, &call, now);
		call.notes[IXSTAT_NOTE_PAGED_BYTES] += flight.paged_bytes;
		call.began = max(call.began, flight.began);
		call.name = ixs_name_requested(thread, file, 0, &walks_left);
		call.argument = offset;
		call.result = result;
		ixs_emit(thread, &call);
	}
}
