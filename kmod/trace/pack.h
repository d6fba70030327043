/* SPDX-License-Identifier: GPL-2.0-only */
/* Packs a call into its thread's batch, or folds it into those that it repeats. */
#ifndef IXS_PACK_H
#define IXS_PACK_H

#include "lib/reserve.h"
#include "trace/batch.h"

#define IXS_BATCH_BYTES	(IXS_BLOCK_ROOM - offsetof(struct ixs_thread, bytes))

/* A call is a byte, two names and four numbers. A fold is a byte, a count and five numbers. */
#define IXS_MAX_CALL	(1 + 2 * 3 + 4 * IXS_MAX_NUMBER)
#define IXS_MAX_FOLD	(1 + 5 + 5 * IXS_MAX_NUMBER)
/* A note is a byte, its kind, its value and two times. Only the first has a time before it. */
#define IXS_MAX_NOTES	((IXSTAT_NR_NOTES - 1) * (4 + IXS_MAX_NUMBER) + IXS_MAX_NUMBER)
static_assert(IXS_MAX_NOTES + 2 * IXS_MAX_CALL + IXS_MAX_FOLD <= IXS_BATCH_BYTES);

/* Folded calls are taken to be evenly spaced and equally long. These keep that close. */
#define IXS_MAX_FOLDED_GAP	(100 * NSEC_PER_USEC / IXSTAT_TICK_NS)
#define IXS_TOOK_FACTOR		4
#define IXS_TOOK_SLACK		(NSEC_PER_USEC / IXSTAT_TICK_NS)
#define IXS_MAX_FOLDED		SZ_1G

/* Both need the thread's lock. */
void ixs_batch_begin(struct ixs_thread *thread, u64 began);
void ixs_batch_end_fold(struct ixs_thread *thread);

static __always_inline bool ixs_took_alike(u64 a, u64 b)
{
	return a <= IXS_TOOK_FACTOR * b + IXS_TOOK_SLACK && b <= IXS_TOOK_FACTOR * a + IXS_TOOK_SLACK;
}

/* For a call that is all as predicted. A sleep or a wake-up ends a fold, so that order is kept. */
static __always_inline bool ixs_fold(struct ixs_batch *batch, const struct ixs_traced_call *call,
				     u64 gap, u64 took)
{
	typeof(&batch->recent[0]) model = &batch->recent[batch->nr_folded & 1];
	u8 differ = batch->recent[0].op ^ batch->recent[1].op;

	if (call->op != model->op || call->handoffs != batch->handoffs || gap > IXS_MAX_FOLDED_GAP ||
	    !ixs_took_alike(took, model->took) || batch->nr_calls < 2 ||
	    batch->nr_calls >= IXS_MAX_FOLDED || (differ && !(differ % IXSTAT_NR_GUESSES)))
		return false;
	if (!batch->nr_folded) {
		/* There must be room for it, and for the call that ends it. */
		if (batch->length > IXS_BATCH_BYTES - IXS_MAX_FOLD - IXS_MAX_CALL)
			return false;
		batch->folded_since = batch->time;
		batch->recent[0].folded_took = 0;
		batch->recent[0].folded_longest = 0;
		batch->recent[1].folded_took = 0;
		batch->recent[1].folded_longest = 0;
	}
	batch->nr_folded++;
	model->folded_took += took;
	model->folded_longest = max(model->folded_longest, took);
	return true;
}

/* Writes the op and the fields that are not as guessed, and learns from them. */
static __always_inline u8 *ixs_put_call(u8 *first, struct ixstat_guess *guess,
					const struct ixs_traced_call *call)
{
	u64 argument = call->argument;
	u8 *at = first + 1;

	*first = call->op;
	if (unlikely(call->name != guess->name || call->other != guess->other)) {
		*first |= IXSTAT_CALL_NAMES;
		guess->name = call->name;
		guess->other = call->other;
		at = ixs_put_number(at, 2 * call->name + !!call->other);
		if (call->other)
			at = ixs_put_number(at, call->other);
	}
	if (argument != guess->end + guess->skip) {
		*first |= IXSTAT_CALL_ARGUMENT;
		at = ixs_put_number(at, argument % IXSTAT_CALL_BLOCK ? argument << 1 :
					argument / IXSTAT_CALL_BLOCK << 1 | 1);
	}
	if (call->result != guess->result) {
		*first |= IXSTAT_CALL_RESULT;
		at = ixs_put_number(at, (u64)call->result << 1 ^ call->result >> 63);
	}
	ixstat_guess_learn(guess, argument, call->result);
	return at;
}

static __always_inline bool ixs_is_guessed(const struct ixstat_guess *guess,
					   const struct ixs_traced_call *call)
{
	return call->argument == guess->end + guess->skip && call->result == guess->result &&
	       call->name == guess->name && call->other == guess->other;
}

static __always_inline void ixs_pack_in_batch(struct ixs_thread *thread, struct ixs_traced_call call,
					      bool may_fold)
{
	struct ixs_batch *batch = &thread->batch;
	struct ixstat_guess *guess = &batch->guesses[call.op % IXSTAT_NR_GUESSES];
	/* The clocks of two CPUs may differ a little. */
	u64 began = max(call.began, batch->time), ended = max(call.ended, began);
	u64 gap = began - batch->time, took = ended - began;
	u8 *at;

	call.name &= IXSTAT_MAX_NAME;
	call.other &= IXSTAT_MAX_NAME;
	call.argument &= S64_MAX;
	if (may_fold && ixs_is_guessed(guess, &call) &&
	    !(thread->trace->request.flags & IXSTAT_TRACE_UNFOLDED) && ixs_fold(batch, &call, gap, took)) {
		ixstat_guess_learn(guess, call.argument, call.result);
		batch->time = ended;
		batch->nr_calls++;
		return;
	}
	if (unlikely(batch->nr_folded))
		ixs_batch_end_fold(thread);
	batch->time = ended;
	batch->nr_calls++;
	batch->handoffs = call.handoffs;
	batch->recent[0].op = batch->recent[1].op;
	batch->recent[0].took = batch->recent[1].took;
	batch->recent[1].op = call.op;
	batch->recent[1].took = took;
	at = ixs_put_call(thread->bytes + batch->length, guess, &call);
	batch->length = ixs_put_number(ixs_put_number(at, gap), took) - thread->bytes;
	if (unlikely(batch->length > IXS_BATCH_BYTES - IXS_MAX_CALL))
		ixs_batch_flush(thread, IXS_ROUTINE);
}

/*
 * For a call without notes. Needs the thread's lock. It is inline for callers that know the
 * op, and have the rest in registers.
 */
static __always_inline void ixs_pack(struct ixs_thread *thread, const struct ixs_traced_call *call)
{
	if (unlikely(!thread->id))
		return;
	if (unlikely(!thread->batch.nr_calls))
		ixs_batch_begin(thread, call->began);
	ixs_pack_in_batch(thread, *call, true);
}

#endif
