/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds a call to figures. A single one is inline, and folded ones take constant time. */
#ifndef IXSTAT_COUNTING_H
#define IXSTAT_COUNTING_H

#include "profile/figures.h"
#include "trace/event.h"

#define NEAR_BYTES	4096

void figures_time_folded(struct figures *figures, const struct trace_call *call);

static ALWAYS_INLINE void count_times(struct figures *figures, enum call_kind kind, uint64_t count,
				      uint64_t ns, uint64_t longest_ns)
{
	struct call_sum *sum = figures_at(figures, kind);

	sum->calls += count;
	sum->ns += ns;
	if (unlikely(!longest_ns))
		return;
	if (unlikely(longest_ns > figures->longest_ns))
		figures->longest_ns = longest_ns;
	bins_add(&figures->times, bin_of(longest_ns), 1);
}

static ALWAYS_INLINE void figures_count(struct figures *figures, enum call_kind kind,
					const struct trace_call *call)
{
	count_times(figures, kind, call->count, call->took_ns, call->longest_ns);
	if (unlikely(call->count > 1) && call->longest_ns)
		figures_time_folded(figures, call);
}

/* A call is random unless it starts near the end of the last one, or repeats the same range. */
static inline bool is_random(uint64_t last_end, uint64_t offset, uint64_t size)
{
	return offset - last_end + NEAR_BYTES > 2 * NEAR_BYTES && offset + size != last_end;
}

static inline unsigned int bin_of_size(uint64_t size)
{
	return bin_of((uint32_t)size & INT32_MAX);
}

static ALWAYS_INLINE void count_sizes(struct transfers *moved, uint64_t count, uint64_t size,
				      uint64_t ns, uint64_t small_bytes)
{
	moved->bytes += count * size;
	if (size && size < small_bytes)
		subset_add(&moved->small, (struct subset){ count, count * size, ns });
	bins_add(&moved->sizes, bin_of_size(size), count);
}

/* A call is sequential if it continues from the last one of its process, or of its thread. */
static ALWAYS_INLINE void count_position(struct transfers *moved, uint64_t offset, uint64_t size,
					 uint64_t ns, uint64_t *thread_end)
{
	uint64_t end = offset + size;

	if (is_random(moved->next, offset, size) && is_random(*thread_end, offset, size))
		subset_add(&moved->random, (struct subset){ 1, size, ns });
	moved->next = end;
	*thread_end = end;
	if (!size)
		return;
	if (likely(offset >= moved->low) && end <= moved->high) {
		subset_add(&moved->reread, (struct subset){ 1, size, ns });
	} else {
		moved->low = min_u64(moved->low, offset);
		moved->high = max_u64(moved->high, end);
	}
}

void transfers_count_folded(struct transfers *moved, const struct trace_call *call,
			    uint64_t small_bytes, uint64_t *thread_end);

static ALWAYS_INLINE void transfers_count(struct transfers *moved, const struct trace_call *call,
					  uint64_t small_bytes, uint64_t *thread_end)
{
	uint64_t size = call->result, ns = call->took_ns;

	if (unlikely(call->count != 1)) {
		transfers_count_folded(moved, call, small_bytes, thread_end);
		return;
	}
	count_position(moved, call->argument, size, ns, thread_end);
	count_sizes(moved, 1, size, ns, small_bytes);
}

#endif
