// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/timeline.h"
#include "lib/util.h"

#define SERIES_KEY(id, key)	#key,

const char *const series_keys[NR_SERIES] = { SERIES(SERIES_KEY) };

static void widen(struct timeline *timeline, unsigned int shift)
{
	const struct timeline old = *timeline;

	memset(timeline->buckets, 0, sizeof(timeline->buckets));
	timeline->shift = shift;
	for (unsigned int i = 0; i < timeline_length(&old); i++) {
		uint64_t bucket = ((old.first_ns >> old.shift) + i) >> (shift - old.shift);

		timeline->buckets[bucket % TIMELINE_BUCKETS] += timeline_get(&old, i);
	}
}

static void cover(struct timeline *timeline, uint64_t from_ns, uint64_t to_ns)
{
	unsigned int shift = timeline->shift;

	if (timeline->used) {
		from_ns = min_u64(from_ns, timeline->first_ns);
		to_ns = max_u64(to_ns, timeline->last_ns);
	}
	while ((to_ns >> shift) - (from_ns >> shift) >= TIMELINE_BUCKETS)
		shift++;
	if (shift != timeline->shift)
		widen(timeline, shift);
	timeline->used = true;
	timeline->first_ns = from_ns;
	timeline->last_ns = to_ns;
}

void timeline_cover(struct timeline *timeline, const struct timeline *other)
{
	if (other->used)
		cover(timeline, other->first_ns, other->last_ns);
}

void timeline_add(struct timeline *timeline, uint64_t from_ns, uint64_t to_ns, double amount)
{
	uint64_t bucket;

	to_ns = max_u64(from_ns, to_ns);
	cover(timeline, from_ns, to_ns);
	for (bucket = from_ns >> timeline->shift; bucket < to_ns >> timeline->shift; bucket++) {
		uint64_t edge_ns = (bucket + 1) << timeline->shift;
		double part = amount * ((double)(edge_ns - from_ns) / (double)(to_ns - from_ns));

		timeline->buckets[bucket % TIMELINE_BUCKETS] += part;
		amount -= part;
		from_ns = edge_ns;
	}
	timeline->buckets[bucket % TIMELINE_BUCKETS] += amount;
}
