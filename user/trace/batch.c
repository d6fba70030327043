// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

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
	batch->single.plain = true;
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

static void unpack_fold(struct batch *batch)
{
	struct cursor *cursor = &batch->cursor;
	uint64_t count = cursor_at_most(cursor, MAX_FOLDED), span_ns = duration(cursor);
	uint8_t first = batch->recent[0], second = batch->recent[1];
	struct trace_call *calls = batch->rare;

	for (int i = 0; i < 2; i++) {
		calls[i].began_ns = batch->time_ns;
		calls[i].ended_ns = batch->time_ns + span_ns;
		calls[i].took_ns = duration(cursor);
		calls[i].longest_ns = duration(cursor);
		calls[i].alternates = !i && first != second;
	}
	if (count < 2 || first >= IXSTAT_OP_NOTE || second >= IXSTAT_OP_NOTE ||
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

/* Notes that only a newer module knows are skipped. */
static void take_note(struct trace_call *call)
{
	uint64_t value = call->result;

	switch (call->argument) {
	case IXSTAT_NOTE_SLEPT_NS:
		call->slept_ns = value;
		break;
	case IXSTAT_NOTE_PAGED_BYTES:
		call->paged_bytes = value;
		break;
	case IXSTAT_NOTE_LOCK_START:
		call->lock_start = value;
		break;
	case IXSTAT_NOTE_LOCK_LENGTH:
		call->lock_length = value;
		break;
	case IXSTAT_NOTE_FLIGHT_NS:
		call->flight_ns = value;
		break;
	case IXSTAT_NOTE_EARLIER_NS:
		call->earlier_ns = value;
		break;
	case IXSTAT_NOTE_UNFINISHED:
		call->unfinished = value;
		break;
	case IXSTAT_NOTE_SERVER_NS:
		call->server_ns = value;
		break;
	case IXSTAT_NOTE_IPC_NS:
		call->ipc_ns = value;
		break;
	}
}

static bool is_at_fold(const struct cursor *cursor)
{
	return (*cursor->at & IXSTAT_CALL_OP) == IXSTAT_OP_REPEAT;
}

bool batch_unpack_rare(struct batch *batch)
{
	struct trace_call *call = &batch->rare[0];
	struct cursor *cursor = &batch->cursor;

	*call = (struct trace_call){ .thread = call->thread, .count = 1 };
	if (is_at_fold(cursor)) {
		cursor->at++;
		unpack_fold(batch);
		return !cursor->failed;
	}
	while (cursor->at < cursor->end && !is_at_fold(cursor) && batch_unpack_call(batch, call)) {
		if (call->op != IXSTAT_OP_NOTE || !call->argument) {
			/* The call and its notes were measured on different clocks. */
			call->ipc_ns = min_u64(call->ipc_ns, call->took_ns);
			call->took_ns -= call->ipc_ns;
			call->longest_ns = min_u64(call->longest_ns, call->took_ns);
			call->slept_ns = min_u64(call->slept_ns, call->took_ns);
			call->result = call->unfinished ? -EINPROGRESS : call->result;
			return true;
		}
		take_note(call);
	}
	return cursor_fail(cursor);
}
