// SPDX-License-Identifier: GPL-2.0-only
#include "trace/batch.h"

#define MAX_FOLDED	(1U << 30)

void batch_begin(struct batch *batch, struct cursor cursor, uint64_t time_ns)
{
	*batch = (struct batch){ .cursor = cursor, .time_ns = time_ns };
}

static inline uint64_t duration(struct cursor *cursor)
{
	return cursor_number(cursor) * IXSTAT_TICK_NS;
}

/* Returns the call's argument. */
static inline uint64_t read_fields(struct cursor *cursor, uint8_t fields, struct ixstat_guess *guess)
{
	uint64_t argument = guess->end + guess->skip, value;
	int64_t result = guess->result;

	if (fields & IXSTAT_CALL_NAMES) {
		value = cursor_at_most(cursor, 2 * IXSTAT_MAX_NAME + 1);
		guess->name = value >> 1;
		guess->other = value & 1 ? cursor_at_most(cursor, IXSTAT_MAX_NAME) : 0;
	}
	if (fields & IXSTAT_CALL_ARGUMENT) {
		value = cursor_number(cursor);
		argument = value & 1 ? (value >> 1) * IXSTAT_CALL_BLOCK : value >> 1;
	}
	if (fields & IXSTAT_CALL_RESULT) {
		value = cursor_number(cursor);
		result = (int64_t)(value >> 1 ^ -(value & 1));
	}
	ixstat_guess_learn(guess, argument, result);
	return argument;
}

static inline void unpack_call(struct batch *batch, struct cursor *cursor, uint8_t first)
{
	uint8_t op = first & IXSTAT_CALL_OP;
	struct ixstat_guess *guess = &batch->guesses[op % IXSTAT_NR_GUESSES];
	struct trace_call *call = &batch->calls[0];

	call->op = op;
	call->argument = read_fields(cursor, first, guess);
	call->result = guess->result;
	call->step = 0;
	call->count = 1;
	call->began_ns = batch->time_ns + duration(cursor);
	call->took_ns = duration(cursor);
	call->longest_ns = call->took_ns;
	call->ended_ns = call->began_ns + call->took_ns;
	call->alternates = false;

	batch->time_ns = call->ended_ns;
	batch->recent[0] = batch->recent[1];
	batch->recent[1] = op;
	batch->nr_calls = 1;
}

static void repeat(struct batch *batch, struct trace_call *call, uint8_t op, uint64_t count)
{
	struct ixstat_guess *guess = &batch->guesses[op % IXSTAT_NR_GUESSES];
	uint64_t step = (uint64_t)guess->result + guess->skip;

	call->op = op;
	call->argument = guess->end + guess->skip;
	call->result = guess->result;
	call->step = (int64_t)step;
	call->count = count;
	guess->end += count * step;
}

static __attribute__((noinline)) void unpack_fold(struct batch *batch)
{
	struct cursor *cursor = &batch->cursor;
	uint64_t count = cursor_at_most(cursor, MAX_FOLDED), span_ns = duration(cursor);
	uint8_t first = batch->recent[0], second = batch->recent[1];
	struct trace_call *calls = batch->calls;

	for (int i = 0; i < 2; i++) {
		calls[i].began_ns = batch->time_ns;
		calls[i].ended_ns = batch->time_ns + span_ns;
		calls[i].took_ns = duration(cursor);
		calls[i].longest_ns = duration(cursor);
		calls[i].alternates = !i && first != second;
	}
	if (count < 2 || batch->nr_unpacked < 2 ||
	    (first != second && batch_guess(batch, first) == batch_guess(batch, second)))
		cursor_spoil(cursor);

	batch->time_ns += span_ns;
	batch->nr_calls = first == second ? 1 : 2;
	if (first == second) {
		repeat(batch, &calls[0], first, count);
		calls[0].took_ns += calls[1].took_ns;
		if (calls[0].longest_ns < calls[1].longest_ns)
			calls[0].longest_ns = calls[1].longest_ns;
		return;
	}
	repeat(batch, &calls[0], first, (count + 1) / 2);
	repeat(batch, &calls[1], second, count / 2);
	batch->recent[count & 1] = first;
	batch->recent[!(count & 1)] = second;
}

bool batch_next(struct batch *batch)
{
	/* A copy, which the compiler can keep in registers. */
	struct cursor cursor = batch->cursor;
	uint8_t first;

	if (cursor.at == cursor.end)
		return false;
	first = *cursor.at++;
	if (first == IXSTAT_OP_REPEAT) {
		batch->cursor = cursor;
		unpack_fold(batch);
	} else {
		unpack_call(batch, &cursor, first);
		batch->cursor = cursor;
	}
	batch->nr_unpacked++;
	return !batch->cursor.spoilt;
}
