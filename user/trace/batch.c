// SPDX-License-Identifier: GPL-2.0-only
#include "trace/merge.h"

#define MAX_FOLDED	(1U << 30)
#define NO_OP		IXSTAT_OP_REPEAT

void batch_begin(struct batch *batch, struct cursor cursor, uint64_t time_ns)
{
	batch->cursor = cursor;
	batch->time_ns = time_ns;
	memset(batch->guesses, 0, sizeof(batch->guesses));
	memset(batch->recent, NO_OP, sizeof(batch->recent));
	batch->single.count = 1;
}

static uint64_t duration(struct cursor *cursor)
{
	return cursor_number(cursor) * IXSTAT_TICK_NS;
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

void batch_unpack_fold(struct batch *batch)
{
	struct cursor *cursor = &batch->cursor;
	uint64_t count = cursor_at_most(cursor, MAX_FOLDED), span_ns = duration(cursor);
	uint8_t first = batch->recent[0], second = batch->recent[1];
	struct trace_call *calls = batch->folded;

	for (int i = 0; i < 2; i++) {
		calls[i].began_ns = batch->time_ns;
		calls[i].ended_ns = batch->time_ns + span_ns;
		calls[i].took_ns = duration(cursor);
		calls[i].longest_ns = duration(cursor);
		calls[i].alternates = !i && first != second;
	}
	if (count < 2 || first == NO_OP ||
	    (first != second && batch_guess(batch, first) == batch_guess(batch, second)))
		cursor_fail(cursor);

	batch->time_ns += span_ns;
	if (first == second) {
		repeat(batch, &calls[0], first, count);
		calls[0].took_ns += calls[1].took_ns;
		calls[0].longest_ns = max_u64(calls[0].longest_ns, calls[1].longest_ns);
		return;
	}
	repeat(batch, &calls[0], first, (count + 1) / 2);
	repeat(batch, &calls[1], second, count / 2);
	batch->recent[count & 1] = first;
	batch->recent[!(count & 1)] = second;
}
