// SPDX-License-Identifier: GPL-2.0-only
#include "profile/counting.h"

void figures_time_folded(struct figures *figures, const struct trace_call *call)
{
	uint64_t rest_ns = less(call->took_ns, call->longest_ns);

	bins_add(&figures->times, bin_of(rest_ns / (call->count - 1)), call->count - 1);
}

static uint64_t ns_of(const struct trace_call *call, uint64_t count)
{
	return (uint64_t)((__uint128_t)call->took_ns * count / call->count);
}

/* Returns how many calls after the first lie between low and high. The first one already does. */
static uint64_t steps_inside(const struct transfers *moved, const struct trace_call *call)
{
	if (call->step > 0)
		return (moved->high - call->result - call->argument) / call->step;
	return call->step ? (call->argument - moved->low) / -(uint64_t)call->step : UINT64_MAX;
}

void transfers_count(const struct use *use, struct transfers *moved, const struct trace_call *call,
		     uint64_t small_bytes, uint64_t *thread_end)
{
	uint64_t rest = call->count - 1, size = call->result, step = call->step;
	uint64_t last = call->argument + rest * step, jumps, inside;

	if (!call->count)
		return;
	count_sizes(moved, call->count, size, call->took_ns, small_bytes);
	count_position(use, moved, call, rest ? ns_of(call, 1) : call->took_ns, thread_end);
	if (!rest)
		return;
	jumps = is_random(size, step, size) ? asked_jumps(use, moved, call, rest) : 0;
	subset_add(&moved->random, (struct subset){ jumps, jumps * size, ns_of(call, jumps) });
	moved->next = last + size;
	*thread_end = last + size;
	if (!size)
		return;
	inside = min_u64(rest, steps_inside(moved, call));
	subset_add(&moved->reread, (struct subset){ inside, inside * size, ns_of(call, inside) });
	moved->low = min_u64(moved->low, last);
	moved->high = max_u64(moved->high, last + size);
}
