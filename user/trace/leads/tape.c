// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "lib/util.h"
#include "trace/leads/tape.h"

#define FIRST_MOVES	16

static void grow(struct tape *tape, size_t *room)
{
	size_t more = tape->capacity * sizeof(struct move);

	if (tape->capacity == TAPE_MOVES || more > *room)
		return;
	*room -= more;
	tape->capacity = tape->capacity * 2 ?: FIRST_MOVES;
	tape->moves = must(reallocarray(tape->moves, tape->capacity, sizeof(struct move)));
}

void tape_add(struct tape *tape, const struct move *move, size_t *room)
{
	if (tape->period && !moves_equal(move, tape_at(tape, tape->end - tape->period)))
		tape->period = 0;
	if (tape->end == tape->capacity)
		grow(tape, room);
	tape->moves[tape->end++ & (tape->capacity - 1)] = *move;
}

void tape_break(struct tape *tape, size_t *room)
{
	if (tape->unbroken < tape->end)
		tape_add(tape, &(struct move){ .op = IXSTAT_NR_OPS }, room);
	tape->unbroken = tape->end;
	tape->period = 0;
}

void tape_free(struct tape *tape, size_t *room)
{
	if (tape->capacity)
		*room += (tape->capacity - FIRST_MOVES) * sizeof(struct move);
	free(tape->moves);
}

static uint64_t oldest(const struct tape *tape)
{
	return tape->end - min_u64(tape->end, tape->capacity);
}

static bool same_from_end(const struct tape *tape, uint64_t a, uint64_t b)
{
	return moves_equal(tape_at(tape, tape->end - 1 - a), tape_at(tape, tape->end - 1 - b));
}

/* Knuth, Morris and Pratt's borders, read backwards: a length less its border is its period. */
uint64_t tape_find_period(const struct tape *tape, uint64_t least)
{
	uint64_t length = tape->end - max_u64(oldest(tape), tape->unbroken), period = 0;
	uint32_t *borders, border = 0;

	if (length < least)
		return 0;
	borders = must(calloc(length + 1, sizeof(*borders)));
	for (uint64_t taken = 2; taken <= length; taken++) {
		while (border && !same_from_end(tape, taken - 1, border))
			border = borders[border];
		border += same_from_end(tape, taken - 1, border);
		borders[taken] = border;
		if (taken >= least && border >= taken - border)
			period = taken - border;
	}
	free(borders);
	return period;
}

/* As a gap has them, and then the calls that cannot be in one. */
struct sums {
	__u64 of[IXSTAT_NR_GAP_SUMS + 1];
};

static void count(struct sums *sums, const struct move *move, int64_t times)
{
	unsigned int sum = sum_of_op(move->op);

	sums->of[sum] += times;
	if (sum <= IXSTAT_GAP_WRITES)
		sums->of[bytes_sum(sum)] += times * move->bytes;
}

static bool agree(const struct sums *sums, const struct trace_gap *gap)
{
	return !sums->of[ALWAYS_TOLD] && !memcmp(sums->of, gap->sums, sizeof(gap->sums));
}

bool tape_search(const struct tape *tape, uint64_t since, const struct trace_gap *gap, uint64_t after,
		 struct passage *found)
{
	uint64_t length = ixstat_gap_calls(gap->sums);
	uint64_t first = max_u64(oldest(tape) + 1, since + 1 - min_u64(length, since + 1));
	struct sums sums = {};
	bool any = false;

	if (since >= tape->end)
		return false;
	for (uint64_t last = first; last < tape->end; last++) {
		uint64_t at = last + 1 - length;

		count(&sums, tape_at(tape, last), 1);
		if (last + 1 - first < length)
			continue;
		if (agree(&sums, gap) && (!after || tape_at(tape, at - 1)->kind == after)) {
			*found = (struct passage){ tape, at };
			any = true;
		}
		count(&sums, tape_at(tape, at), -1);
	}
	return any;
}

bool loop_explains(const struct move *loop, uint64_t length, uint64_t at, const struct trace_gap *gap)
{
	struct sums sums = {};

	for (uint64_t left = ixstat_gap_calls(gap->sums); left; left--) {
		count(&sums, &loop[at], 1);
		at = at + 1 < length ? at + 1 : 0;
	}
	return agree(&sums, gap);
}
