// SPDX-License-Identifier: GPL-2.0-only
#include "profile/figures.h"

#define NOTHING(...)
#define KIND_COUNTER(id, counter)	[CALL_##id] = BIT(IXSTAT_##counter),
#define KIND_KEY(id, key)		[CALL_##id] = #key,
#define COUNTER_KEY(id, key, ...)	#key,

const uint64_t counter_of_kind[NR_CALL_KINDS] = { CALL_KINDS(KIND_COUNTER, NOTHING) };

const struct transfer_counters transfer_counters[2] = {
	[CALL_READ] = { IXSTAT_READ_BYTES, IXSTAT_SMALL_READS },
	[CALL_WRITE] = { IXSTAT_WRITE_BYTES, IXSTAT_SMALL_WRITES },
};

const char *call_key(enum call_kind kind)
{
	static const char *const own_keys[NR_CALL_KINDS] = { CALL_KINDS(NOTHING, KIND_KEY) };
	static const char *const counter_keys[] = { IXSTAT_COUNTERS(COUNTER_KEY) };

	return own_keys[kind] ?: counter_keys[__builtin_ctzll(counter_of_kind[kind])];
}

void bins_widen(struct bins *bins, unsigned int bin)
{
	unsigned int first = bins->length ? min_u64(bins->first, bin) : bin;
	unsigned int length = max_u64(bins->first + bins->length, bin + 1) - first;
	uint64_t *counts = must(malloc(length * sizeof(*counts)));

	for (unsigned int i = 0; i < length; i++)
		counts[i] = bins_get(bins, first + i);
	free(bins->counts);
	*bins = (struct bins){ first, length, counts };
}

static void bins_add_all(struct bins *sum, const struct bins *more)
{
	for (unsigned int i = 0; i < more->length; i++)
		if (more->counts[i])
			bins_add(sum, more->first + i, more->counts[i]);
}

uint64_t figures_quantile_ns(const struct figures *figures, double share)
{
	const struct bins *times = &figures->times;
	double wanted = 0;

	for (unsigned int i = 0; i < times->length; i++)
		wanted += (double)times->counts[i];
	wanted *= share;
	for (unsigned int i = 0; i < times->length; i++) {
		wanted -= (double)times->counts[i];
		if (wanted <= 0)
			return min_u64(BIT(times->first + i), figures->longest_ns);
	}
	return figures->longest_ns;
}

struct transfers *figures_transfers(struct figures *figures, enum call_kind way)
{
	if (!figures->moved[way]) {
		figures->moved[way] = must(malloc(sizeof(struct transfers)));
		*figures->moved[way] = (struct transfers){ .low = UINT64_MAX };
	}
	return figures->moved[way];
}

const struct transfers *figures_moved(const struct figures *figures, enum call_kind way)
{
	static const struct transfers none;

	return figures->moved[way] ?: &none;
}

void figures_widen(struct figures *figures)
{
	if (!figures->others)
		figures->others = must(calloc(NR_CALL_KINDS, sizeof(*figures->others)));
}

struct call_sum figures_total(const struct figures *figures)
{
	struct call_sum total = figures->misses;

	for (int kind = 0; figures->others && kind < NR_CALL_KINDS; kind++) {
		total.calls += figures->others[kind].calls;
		total.ns += figures->others[kind].ns;
	}
	return total;
}

void counts_add_figures(struct counts *counts, const struct figures *figures)
{
	counts->measured |= FILE_CALLS;
	for (int kind = 0; kind < NR_CALL_KINDS; kind++)
		if (counter_of_kind[kind])
			counts->of[__builtin_ctzll(counter_of_kind[kind])] += figures_of(figures, kind).calls;
	for (int way = READ_SIZES; way <= WRITE_SIZES; way++) {
		const struct transfers *moved = figures_moved(figures, CALL_READ + way);
		const struct transfer_counters *counters = &transfer_counters[CALL_READ + way];
		const struct bins *sizes = &moved->sizes;

		counts->measured |= BIT(counters->bytes) | BIT(counters->small);
		counts->of[counters->bytes] += moved->bytes;
		counts->of[counters->small] += moved->small.calls;
		for (unsigned int i = 0; i < sizes->length; i++)
			counts->sizes[way][min_u64(sizes->first + i, IXSTAT_SIZE_BINS - 1)] += sizes->counts[i];
	}
}

static void add_transfers(struct transfers *sum, const struct transfers *more)
{
	sum->bytes += more->bytes;
	subset_add(&sum->small, more->small);
	subset_add(&sum->random, more->random);
	subset_add(&sum->reread, more->reread);
	sum->low = min_u64(sum->low, more->low);
	sum->high = max_u64(sum->high, more->high);
	sum->next = more->next;
	bins_add_all(&sum->sizes, &more->sizes);
}

void figures_add(struct figures *sum, const struct figures *more)
{
	sum->misses.calls += more->misses.calls;
	sum->misses.ns += more->misses.ns;
	if (more->others) {
		figures_widen(sum);
		for (int kind = 0; kind < NR_CALL_KINDS; kind++) {
			sum->others[kind].calls += more->others[kind].calls;
			sum->others[kind].ns += more->others[kind].ns;
		}
	}
	sum->creates += more->creates;
	sum->deletes += more->deletes;
	sum->inferred += more->inferred;
	sum->longest_ns = max_u64(sum->longest_ns, more->longest_ns);
	bins_add_all(&sum->times, &more->times);
	for (int way = CALL_READ; way <= CALL_WRITE; way++)
		if (more->moved[way])
			add_transfers(figures_transfers(sum, way), more->moved[way]);
}

void figures_free(struct figures *figures)
{
	for (int way = CALL_READ; way <= CALL_WRITE; way++) {
		if (figures->moved[way])
			free(figures->moved[way]->sizes.counts);
		free(figures->moved[way]);
	}
	free(figures->times.counts);
	free(figures->others);
}
