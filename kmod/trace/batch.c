// SPDX-License-Identifier: GPL-2.0-only
#include "trace/fault.h"
#include "trace/pack.h"

#define MAX_RECORD	(2 * IXS_MAX_NUMBER + IXS_BATCH_BYTES)

noinline void ixs_batch_end_fold(struct ixs_thread *thread)
{
	struct ixs_batch *batch = &thread->batch;
	u64 span = batch->time - batch->folded_since;
	u8 *at = thread->bytes + batch->length;
	unsigned int i;

	if (batch->nr_folded == 1) {
		*at++ = batch->recent[0].op;
		at = ixs_put_number(at, span - batch->recent[0].folded_took);
		at = ixs_put_number(at, batch->recent[0].folded_took);
	} else {
		*at++ = IXSTAT_OP_REPEAT;
		at = ixs_put_number(ixs_put_number(at, batch->nr_folded), span);
		for (i = 0; i < 2; i++) {
			at = ixs_put_number(at, batch->recent[i].folded_took);
			at = ixs_put_number(at, batch->recent[i].folded_longest);
		}
	}
	if (batch->nr_folded & 1)
		swap(batch->recent[0], batch->recent[1]);
	batch->nr_folded = 0;
	batch->length = at - thread->bytes;
}

void ixs_batch_flush(struct ixs_thread *thread, enum ixs_urgency urgency)
{
	struct ixs_batch *batch = &thread->batch;
	struct ixs_trace *trace = thread->trace;
	u8 *at;

	lockdep_assert_held(&thread->lock);
	if (!batch->nr_calls)
		return;
	if (batch->nr_folded)
		ixs_batch_end_fold(thread);

	raw_spin_lock(&trace->ring.lock);
	at = ixs_ring_begin(&trace->ring, IXSTAT_RECORD_CALLS, MAX_RECORD, urgency);
	if (at) {
		at = ixs_put_number(ixs_put_number(at, thread->id), batch->began);
		ixs_ring_commit(&trace->ring, memcpy(at, thread->bytes, batch->length) + batch->length);
	} else {
		trace->lost_calls += batch->nr_calls;
	}
	raw_spin_unlock(&trace->ring.lock);
	*batch = (struct ixs_batch){ .time = batch->time };
}

void ixs_batch_list(struct ixs_thread *thread)
{
	struct ixs_trace *trace = thread->trace;

	if (thread->listed)
		return;
	thread->listed = true;
	raw_spin_lock(&trace->ring.lock);
	list_add_tail(&thread->filling, &trace->filling);
	raw_spin_unlock(&trace->ring.lock);
}

noinline void ixs_batch_begin(struct ixs_thread *thread, u64 began)
{
	thread->batch.time = max(thread->batch.time, began);
	thread->batch.began = thread->batch.time;
	ixs_batch_list(thread);
}

/* It takes whatever names are guessed, because they cost nothing. */
static void put_note(struct ixs_thread *thread, enum ixstat_note kind, u64 value, u64 time)
{
	struct ixs_batch *batch = &thread->batch;
	struct ixstat_guess *guess = &batch->guesses[IXSTAT_OP_NOTE % IXSTAT_NR_GUESSES];
	struct ixs_traced_call note = {
		.op = IXSTAT_OP_NOTE,
		.name = guess->name,
		.other = guess->other,
		.argument = kind,
		.result = value,
	};
	u8 *at = ixs_put_call(thread->bytes + batch->length, guess, &note);

	time = max(time, batch->time);
	batch->length = ixs_put_number(ixs_put_number(at, time - batch->time), 0) - thread->bytes;
	batch->time = time;
	batch->recent[1].op = IXSTAT_OP_NOTE;
}

static bool has_notes(const struct ixs_traced_call *call)
{
	u64 any = 0;
	unsigned int kind;

	for (kind = 1; kind < IXSTAT_NR_NOTES; kind++)
		any |= call->notes[kind];
	return any;
}

/* They must be in one record with their call. */
static void put_notes(struct ixs_thread *thread, const struct ixs_traced_call *call)
{
	struct ixs_batch *batch = &thread->batch;
	unsigned int kind;

	if (batch->nr_folded)
		ixs_batch_end_fold(thread);
	if (batch->length > IXS_BATCH_BYTES - IXS_MAX_NOTES - IXS_MAX_CALL) {
		ixs_batch_flush(thread, IXS_ROUTINE);
		ixs_batch_begin(thread, call->began);
	}
	for (kind = 1; kind < IXSTAT_NR_NOTES; kind++)
		if (call->notes[kind])
			put_note(thread, kind, call->notes[kind], call->began);
}

void ixs_batch_pack(struct ixs_thread *thread, const struct ixs_traced_call *call)
{
	bool noted = has_notes(call);

	lockdep_assert_held(&thread->lock);
	if (unlikely(!thread->id))
		return;
	if (unlikely(!thread->batch.nr_calls))
		ixs_batch_begin(thread, call->began);
	if (noted)
		put_notes(thread, call);
	/* The argument of a lock is no offset, and a fold of AWAIT would look like one of notes. */
	ixs_pack_in_batch(thread, *call, !noted && call->op != IXSTAT_OP_LOCK && call->op != IXSTAT_OP_AWAIT);
}

void ixs_batch_add(struct ixs_thread *thread, const struct ixs_traced_call *call)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&thread->lock, flags);
	ixs_batch_pack(thread, call);
	raw_spin_unlock_irqrestore(&thread->lock, flags);
}

void ixs_batch_send(struct ixs_thread *thread, enum ixs_urgency urgency)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&thread->lock, flags);
	ixs_batch_flush(thread, urgency);
	raw_spin_unlock_irqrestore(&thread->lock, flags);
}

/* Under RCU. Sets @done unless there are more than the ring has room for. */
static struct ixs_thread *next_to_flush(struct ixs_trace *trace, bool *done)
{
	struct ixs_thread *thread = NULL;

	raw_spin_lock_irq(&trace->ring.lock);
	*done = list_empty(&trace->flushing);
	if (!*done && ixs_ring_has_room(&trace->ring, trace->ring.size / 8, IXS_URGENT)) {
		thread = list_first_entry(&trace->flushing, struct ixs_thread, filling);
		list_del_init(&thread->filling);
	}
	raw_spin_unlock_irq(&trace->ring.lock);
	return thread;
}

/* Once for each mark, because a stamp does not change when a mount is moved. */
static void invalidate_stamps(struct ixs_name_cache *name_cache)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(name_cache->files); i++)
		WRITE_ONCE(name_cache->files[i].stamp, 0);
	WRITE_ONCE(name_cache->directory_stamp, 0);
}

static void flush_for_reader(struct ixs_thread *thread)
{
	bool done;

	raw_spin_lock_irq(&thread->lock);
	ixs_batch_flush(thread, IXS_URGENT);
	done = ixs_fault_pack_if_over(thread);
	ixs_batch_flush(thread, IXS_URGENT);
	thread->listed = false;
	if (!done)
		ixs_batch_list(thread);
	raw_spin_unlock_irq(&thread->lock);
	invalidate_stamps(&thread->name_cache);
}

bool ixs_batches_flush(struct ixs_trace *trace)
{
	struct ixs_thread *thread;
	bool done;

	do {
		rcu_read_lock_sched();
		thread = next_to_flush(trace, &done);
		if (thread)
			flush_for_reader(thread);
		rcu_read_unlock_sched();
		cond_resched();
	} while (thread);
	return done;
}
