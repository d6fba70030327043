// SPDX-License-Identifier: GPL-2.0-only
#include "trace/leads/patterns.h"

#define FIRST_CAPACITY	16

static void grow(struct call_history *history, size_t *room)
{
	size_t more = history->capacity * sizeof(struct call_pattern);

	if (history->capacity == HISTORY_CALLS || more > *room)
		return;
	*room -= more;
	history->capacity = history->capacity * 2 ?: FIRST_CAPACITY;
	history->patterns = must(reallocarray(history->patterns, history->capacity,
					      sizeof(struct call_pattern)));
}

void call_history_add(struct call_history *history, const struct call_pattern *pattern, size_t *room)
{
	if (history->period &&
	    !patterns_equal(pattern, call_history_at(history, history->end - history->period)))
		history->period = 0;
	if (history->end == history->capacity)
		grow(history, room);
	history->patterns[history->end++ & (history->capacity - 1)] = *pattern;
}

void call_history_break(struct call_history *history, size_t *room)
{
	if (history->unbroken < history->end)
		call_history_add(history, &(struct call_pattern){ .op = IXSTAT_NR_OPS }, room);
	history->unbroken = history->end;
	history->period = 0;
}

void call_history_free(struct call_history *history, size_t *room)
{
	if (history->capacity)
		*room += (history->capacity - FIRST_CAPACITY) * sizeof(struct call_pattern);
	free(history->patterns);
}

static uint64_t oldest(const struct call_history *history)
{
	return less(history->end, history->capacity);
}

static bool same_from_end(const struct call_history *history, uint64_t a, uint64_t b)
{
	return patterns_equal(call_history_at(history, history->end - 1 - a),
			      call_history_at(history, history->end - 1 - b));
}

/* Uses the Knuth-Morris-Pratt table on the reversed history: a period is a length minus its border. */
uint64_t call_history_find_period(const struct call_history *history, uint64_t least)
{
	uint64_t length = history->end - max_u64(oldest(history), history->unbroken), period = 0;
	uint32_t *borders, border = 0;

	if (length < least)
		return 0;
	borders = must(calloc(length + 1, sizeof(*borders)));
	for (uint64_t taken = 2; taken <= length; taken++) {
		while (border && !same_from_end(history, taken - 1, border))
			border = borders[border];
		border += same_from_end(history, taken - 1, border);
		borders[taken] = border;
		if (taken >= least && border >= taken - border)
			period = taken - border;
	}
	free(borders);
	return period;
}

/* The sums that a gap has, and then the number of calls that cannot be in a gap. */
struct sums {
	__u64 of[IXSTAT_NR_GAP_SUMS + 1];
};

static void count(struct sums *sums, const struct call_pattern *pattern, int64_t times)
{
	unsigned int sum = sum_of_op(pattern->op);

	sums->of[sum] += times;
	if (sum <= IXSTAT_GAP_WRITES)
		sums->of[bytes_sum(sum)] += times * pattern->bytes;
}

static bool agree(const struct sums *sums, const struct trace_gap *gap)
{
	return !sums->of[ALWAYS_TRACED] && !memcmp(sums->of, gap->sums, sizeof(gap->sums));
}

bool call_history_search(const struct call_history *history, uint64_t since,
			 const struct trace_gap *gap, uint64_t after, struct match *found)
{
	uint64_t length = ixstat_gap_calls(gap->sums);
	uint64_t first = max_u64(oldest(history) + 1, less(since + 1, length));
	struct sums sums = {};
	bool any = false;

	if (since >= history->end)
		return false;
	for (uint64_t last = first; last < history->end; last++) {
		uint64_t at = last + 1 - length;

		count(&sums, call_history_at(history, last), 1);
		if (last + 1 - first < length)
			continue;
		if (agree(&sums, gap) && (!after || call_history_at(history, at - 1)->kind == after)) {
			*found = (struct match){ history, at };
			any = true;
		}
		count(&sums, call_history_at(history, at), -1);
	}
	return any;
}

bool loop_explains(const struct call_pattern *loop, uint64_t length, uint64_t at,
		   const struct trace_gap *gap)
{
	struct sums sums = {};

	for (uint64_t left = ixstat_gap_calls(gap->sums); left; left--) {
		count(&sums, &loop[at], 1);
		at = at + 1 < length ? at + 1 : 0;
	}
	return agree(&sums, gap);
}
