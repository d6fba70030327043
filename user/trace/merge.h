/* SPDX-License-Identifier: GPL-2.0-only */
/* Unpacks the threads' batches of calls, and merges them. Only the decoder uses this. */
#ifndef IXSTAT_MERGE_H
#define IXSTAT_MERGE_H

#include "lib/map.h"
#include "trace/cursor.h"
#include "trace/event.h"

/* batch.c: unpacks one record of calls. */

struct batch {
	struct cursor cursor;
	uint64_t time_ns;	/* the end of the last call that was unpacked */
	struct ixstat_guess guesses[IXSTAT_NR_GUESSES];
	uint8_t recent[2];

	/* What was unpacked. Their thread and names are the caller's. */
	bool is_rare;
	struct trace_call single;
	struct trace_call rare[2];	/* a call with notes, or a fold; two if the first alternates */
};

/* So that a call is checked against the record's end once, and not at each byte. */
#define BATCH_PADDING	(6 * MAX_NUMBER_SIZE)

/* In a batch that began zeroed. BATCH_PADDING bytes can be read after the end of @cursor. */
void batch_begin(struct batch *batch, struct cursor cursor, uint64_t time_ns);

/* For what begins with a note or a fold. */
bool batch_unpack_rare(struct batch *batch);

static ALWAYS_INLINE uint64_t batch_unpack_fields(const uint8_t **at, uint8_t fields,
						  struct ixstat_guess *guess)
{
	uint64_t argument = guess->end + guess->skip, value;
	int64_t result = guess->result;

	if (fields & IXSTAT_CALL_NAMES) {
		value = unpack_number(at);
		guess->name = value >> 1 & IXSTAT_MAX_NAME;
		guess->other = value & 1 ? unpack_number(at) & IXSTAT_MAX_NAME : 0;
	}
	if (fields & IXSTAT_CALL_ARGUMENT) {
		value = unpack_number(at);
		argument = value & 1 ? (value >> 1) * IXSTAT_CALL_BLOCK : value >> 1;
	}
	if (fields & IXSTAT_CALL_RESULT) {
		value = unpack_number(at);
		result = (int64_t)(value >> 1 ^ -(value & 1));
	}
	ixstat_guess_learn(guess, argument, result);
	return argument;
}

static ALWAYS_INLINE bool batch_unpack_call(struct batch *batch, struct trace_call *call)
{
	const uint8_t *at = batch->cursor.at;
	uint8_t first = *at++, op = first & IXSTAT_CALL_OP;
	struct ixstat_guess *guess = &batch->guesses[op % IXSTAT_NR_GUESSES];

	call->op = op;
	call->argument = batch_unpack_fields(&at, first, guess);
	call->result = guess->result;
	call->began_ns = batch->time_ns + unpack_number(&at) * IXSTAT_TICK_NS;
	call->took_ns = unpack_number(&at) * IXSTAT_TICK_NS;
	call->longest_ns = call->took_ns;
	call->ended_ns = call->began_ns + call->took_ns;

	batch->time_ns = call->ended_ns;
	batch->recent[0] = batch->recent[1];
	batch->recent[1] = op;
	batch->cursor.at = at;
	return likely(at <= batch->cursor.end) || cursor_fail(&batch->cursor);
}

/* Unpacks a call or a fold. Returns false at the end, or if the record is damaged. */
static ALWAYS_INLINE bool batch_next(struct batch *batch)
{
	if (unlikely(batch->cursor.at == batch->cursor.end))
		return false;
	batch->is_rare = (*batch->cursor.at & IXSTAT_CALL_OP) >= IXSTAT_OP_NOTE;
	if (unlikely(batch->is_rare))
		return batch_unpack_rare(batch);
	return batch_unpack_call(batch, &batch->single);
}

static inline const struct ixstat_guess *batch_guess(const struct batch *batch, enum ixstat_op op)
{
	return &batch->guesses[op % IXSTAT_NR_GUESSES];
}

/* merge.c: each thread sends its batches at its own times. This sorts all events by time. */

struct merge {
	struct trace_sink *sink;
	trace_gap_taker_t *take_gap;
	struct trace_name **names;	/* by number; the caller's */
	size_t queued_bytes;
	bool damaged;

	MAP(uint32_t, struct thread_queue) queues;	/* by the id of the thread */
	struct list heap;	/* those that have an event, the earliest first */
};

/* Begins the thread if it is new. @id is not 0. Returns NULL if it has ended. */
struct trace_thread *merge_thread(struct merge *merge, uint32_t id, uint64_t time_ns);

void merge_calls(struct merge *merge, struct trace_thread *thread, struct cursor calls,
		 uint64_t time_ns);
void merge_gap(struct merge *merge, const struct trace_gap *gap);

/* The thread's ended_ns is set. It gets @comm then, unless that is empty. */
void merge_end(struct merge *merge, struct trace_thread *thread, const char *comm);

/* Delivers the events up to this time. */
void merge_until(struct merge *merge, uint64_t time_ns);

/* A thread lasts until each sample that was expected has been delivered, once it has begun. */
void merge_expect_sample(struct trace_thread *thread);
bool merge_has_begun(const struct trace_thread *thread);
void merge_sample(struct merge *merge, struct trace_sample *sample);

/* After all events and samples, ends each thread that is left at @time_ns. */
void merge_finish(struct merge *merge, uint64_t time_ns);

#endif
