// SPDX-License-Identifier: GPL-2.0-only
#include "reserve.h"
#include "trace/batch.h"

#define CAPACITY	(IXS_BLOCK_SIZE - offsetof(struct ixs_thread, bytes))
#define MAX_RECORD	(2 * IXS_MAX_NUMBER + CAPACITY)

/* A fold and the call that ends it: two bytes, a count, two names and nine other numbers. */
#define MAX_STEP	(2 + 5 + 2 * 3 + 9 * IXS_MAX_NUMBER)
static_assert(CAPACITY >= 3 * MAX_STEP);

/* Folded calls are taken to be evenly spaced and equally long. These keep that close. */
#define MAX_FOLDED_GAP	(100 * NSEC_PER_USEC / IXSTAT_TICK_NS)
#define TOOK_FACTOR	4
#define TOOK_SLACK	(NSEC_PER_USEC / IXSTAT_TICK_NS)
#define MAX_FOLDED	SZ_1G

static noinline void write_fold(struct ixs_thread *thread)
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
		write_fold(thread);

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

static noinline void begin_batch(struct ixs_thread *thread, u64 began)
{
	struct ixs_trace *trace = thread->trace;

	thread->batch.time = max(thread->batch.time, began);
	thread->batch.began = thread->batch.time;
	/* Their keys cannot tell when a mount has moved. */
	memset(thread->open_files, 0, sizeof(thread->open_files));
	if (thread->listed)
		return;
	thread->listed = true;
	raw_spin_lock(&trace->ring.lock);
	list_add_tail(&thread->filling, &trace->filling);
	raw_spin_unlock(&trace->ring.lock);
}

static __always_inline bool alike(u64 a, u64 b)
{
	return a <= TOOK_FACTOR * b + TOOK_SLACK && b <= TOOK_FACTOR * a + TOOK_SLACK;
}

/* For a call that is all as guessed. A hand-over ends a fold, so that order is kept. */
static __always_inline bool fold(struct ixs_batch *batch, const struct ixs_traced_call *call,
				 u64 gap, u64 took)
{
	typeof(&batch->recent[0]) model = &batch->recent[batch->nr_folded & 1];
	u8 differ = batch->recent[0].op ^ batch->recent[1].op;

	if (call->op != model->op || call->handoffs != batch->handoffs || gap > MAX_FOLDED_GAP ||
	    !alike(took, model->took) || batch->nr_calls < 2 || batch->nr_calls >= MAX_FOLDED ||
	    (differ && !(differ % IXSTAT_NR_GUESSES)))
		return false;
	if (!batch->nr_folded++) {
		batch->folded_since = batch->time;
		batch->recent[0].folded_took = 0;
		batch->recent[0].folded_longest = 0;
		batch->recent[1].folded_took = 0;
		batch->recent[1].folded_longest = 0;
	}
	model->folded_took += took;
	model->folded_longest = max(model->folded_longest, took);
	return true;
}

static __always_inline u8 *put_fields(u8 *at, u8 fields, const struct ixstat_guess *guess, u64 argument)
{
	if (unlikely(fields & IXSTAT_CALL_NAMES)) {
		at = ixs_put_number(at, 2 * guess->name + !!guess->other);
		if (guess->other)
			at = ixs_put_number(at, guess->other);
	}
	if (fields & IXSTAT_CALL_ARGUMENT)
		at = ixs_put_number(at, argument % IXSTAT_CALL_BLOCK ? argument << 1 :
					argument / IXSTAT_CALL_BLOCK << 1 | 1);
	if (unlikely(fields & IXSTAT_CALL_RESULT))
		at = ixs_put_number(at, (u64)guess->result << 1 ^ guess->result >> 63);
	return at;
}

/* Returns the fields that were not as guessed. */
static __always_inline u8 learn(struct ixstat_guess *guess, const struct ixs_traced_call *call,
				u64 argument)
{
	u32 name = call->name & IXSTAT_MAX_NAME, other = call->other & IXSTAT_MAX_NAME;
	u8 fields = 0;

	if (unlikely(name != guess->name || other != guess->other)) {
		fields = IXSTAT_CALL_NAMES;
		guess->name = name;
		guess->other = other;
	}
	if (argument != guess->end + guess->skip)
		fields |= IXSTAT_CALL_ARGUMENT;
	if (call->result != guess->result)
		fields |= IXSTAT_CALL_RESULT;
	ixstat_guess_learn(guess, argument, call->result);
	return fields;
}

static __always_inline void add(struct ixs_thread *thread, const struct ixs_traced_call *call)
{
	struct ixs_batch *batch = &thread->batch;
	struct ixstat_guess *guess = &batch->guesses[call->op % IXSTAT_NR_GUESSES];
	/* The clocks of two CPUs may differ a little. */
	u64 began = max(call->began, batch->time), ended = max(call->ended, began);
	u64 gap = began - batch->time, took = ended - began, argument = call->argument & S64_MAX;
	u8 fields = learn(guess, call, argument), op = call->op, *at;

	if (fields || (thread->trace->request.flags & IXSTAT_TRACE_UNFOLDED) ||
	    !fold(batch, call, gap, took)) {
		if (unlikely(batch->nr_folded))
			write_fold(thread);
		batch->recent[0].op = batch->recent[1].op;
		batch->recent[0].took = batch->recent[1].took;
		batch->recent[1].op = op;
		batch->recent[1].took = took;
		batch->handoffs = call->handoffs;
		at = thread->bytes + batch->length;
		*at++ = op | fields;
		at = put_fields(at, fields, guess, argument);
		batch->length = ixs_put_number(ixs_put_number(at, gap), took) - thread->bytes;
	}
	batch->time = ended;
	batch->nr_calls++;
}

static __always_inline void add_locked(struct ixs_thread *thread, const struct ixs_traced_call *call)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&thread->lock, flags);
	if (likely(thread->id)) {
		if (unlikely(!thread->batch.nr_calls))
			begin_batch(thread, call->began);
		add(thread, call);
		if (unlikely(thread->batch.length > CAPACITY - MAX_STEP))
			ixs_batch_flush(thread, IXS_ROUTINE);
	}
	raw_spin_unlock_irqrestore(&thread->lock, flags);
}

void ixs_batch_add(struct ixs_thread *thread, const struct ixs_traced_call *call)
{
	add_locked(thread, call);
}

notrace void ixs_batch_add_transfer(struct ixs_thread *thread, enum ixstat_op op, u64 name, u64 offset,
				    u32 moved, u32 handoffs)
{
	u64 now = ixs_ticks(), began = thread->entered ?: now;

	thread->entered = 0;
	add_locked(thread, &(struct ixs_traced_call){ name, 0, offset, moved, began, now, handoffs, op });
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

bool ixs_batches_flush(struct ixs_trace *trace)
{
	struct ixs_thread *thread;
	bool done;

	do {
		rcu_read_lock();
		thread = next_to_flush(trace, &done);
		if (thread) {
			raw_spin_lock_irq(&thread->lock);
			thread->listed = false;
			ixs_batch_flush(thread, IXS_URGENT);
			raw_spin_unlock_irq(&thread->lock);
		}
		rcu_read_unlock();
		cond_resched();
	} while (thread);
	return done;
}
