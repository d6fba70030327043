/* SPDX-License-Identifier: GPL-2.0-only */
/* The counts, bytes and times of some file calls, and the time spent on locks. */
#ifndef IXSTAT_FIGURES_H
#define IXSTAT_FIGURES_H

#include "model/row.h"

/* Each call is of one kind. X(ID, counter) is a kind that the module counts, and Y(ID, key) any other. */
#define CALL_KINDS(X, Y)							\
	X(READ, READS)								\
	X(WRITE, WRITES)							\
	X(OPEN, OPENS)								\
	Y(CLOSE, closes)							\
	X(STAT, STATS)								\
	X(MISS, MISSES)								\
	X(SEEK, SEEKS)								\
	X(SYNC, SYNCS)								\
	X(READDIR, READDIRS)							\
	X(CHANGE, CHANGES)							\
	X(MMAP, MMAPS)								\
	Y(LOOKUP, lookups)	/* readlink, chdir, statfs and their like */	\
	Y(EXEC, execs)								\
	Y(FAILURE, failures)	/* any call that failed, except a miss */

#define ENUM_CALL_KIND(id, ...)	CALL_##id,

enum call_kind {
	CALL_KINDS(ENUM_CALL_KIND, ENUM_CALL_KIND)
	NR_CALL_KINDS
};

/* Its name in JSON and in reports. */
const char *call_key(enum call_kind kind);

/* By CALL_READ or CALL_WRITE. */
extern const struct transfer_counters {
	enum ixstat_counter bytes, small;
} transfer_counters[2];

/* The bit of the counter that counts each kind, or 0 if none does. */
extern const uint64_t counter_of_kind[NR_CALL_KINDS];

/* A histogram that holds only the bins from its lowest to its highest. See bin_lower_edge(). */
struct bins {
	uint32_t first, length;
	uint64_t *counts;
};

struct subset {
	uint64_t calls, bytes, ns;
};

static ALWAYS_INLINE void subset_add(struct subset *sum, struct subset more)
{
	sum->calls += more.calls;
	sum->bytes += more.bytes;
	sum->ns += more.ns;
}

/* The reads, or the writes. */
struct transfers {
	uint64_t bytes;
	struct subset small;	/* smaller than the profile's small_bytes */
	struct subset random;	/* see is_random() */
	struct subset reread;	/* these lay between low and high when they were made */
	uint64_t low, high;	/* all bytes lie between these offsets */
	uint64_t next;		/* where the last one ended */
	struct bins sizes;
};

struct call_sum {
	uint64_t calls, ns;
};

struct figures {
	/* Read these through figures_of(). Many names are only ever missed, and need no others. */
	struct call_sum misses, *others;
	uint64_t creates, deletes;	/* among the opens and changes */
	uint64_t inferred;		/* of all kinds: see trace_call */
	uint64_t longest_ns;
	/* In ns. Of calls that were folded, all but the longest count at their mean. */
	struct bins times;
	struct transfers *moved[2];	/* by CALL_READ or CALL_WRITE; NULL if there were none */
};

static inline struct call_sum figures_of(const struct figures *figures, enum call_kind kind)
{
	if (kind == CALL_MISS)
		return figures->misses;
	return figures->others ? figures->others[kind] : (struct call_sum){};
}

/* For any kind but a miss, figures_widen() must have been called. */
static inline struct call_sum *figures_at(struct figures *figures, enum call_kind kind)
{
	return kind == CALL_MISS ? &figures->misses : &figures->others[kind];
}

/* Makes room for calls of every kind. */
void figures_widen(struct figures *figures);

static inline bool bins_have(const struct bins *bins, unsigned int bin)
{
	return bin - bins->first < bins->length;
}

static inline uint64_t bins_get(const struct bins *bins, unsigned int bin)
{
	return bins_have(bins, bin) ? bins->counts[bin - bins->first] : 0;
}

void bins_widen(struct bins *bins, unsigned int bin);

static inline void bins_add(struct bins *bins, unsigned int bin, uint64_t count)
{
	if (unlikely(!bins_have(bins, bin)))
		bins_widen(bins, bin);
	bins->counts[bin - bins->first] += count;
}

/* For a number below 2^63. */
static inline unsigned int bin_of(uint64_t number)
{
	return 63 ^ __builtin_clzll(2 * number + 1);
}

/* The upper edge of the bin that holds this share of the times, or the longest if less. */
uint64_t figures_quantile_ns(const struct figures *figures, double share);

/* Makes them if there are none yet. */
struct transfers *figures_transfers(struct figures *figures, enum call_kind way);

/* Never NULL. */
const struct transfers *figures_moved(const struct figures *figures, enum call_kind way);

/* The sum over all kinds. */
struct call_sum figures_total(const struct figures *figures);

/* As the module would have counted those calls. */
void counts_add_figures(struct counts *counts, const struct figures *figures);

/* All zeros is an empty sum. It must be freed. */
void figures_add(struct figures *sum, const struct figures *more);
void figures_free(struct figures *figures);

/* contention.c: which of a process's time on futexes was for locks, from its threads' counts. */

struct contention {
	uint64_t users;		/* threads that often sleep on futexes, or wake others */
	uint64_t sleeps, wake_calls, woken;	/* of all threads; herds are left out */

	/* Of the thread that waits least, among those that often wake others. */
	uint64_t feeder_woken, feeder_waited_ns;

	/* Of the threads that both sleep and wake others. */
	uint64_t threads, handoffs, waited_ns;
	uint64_t cpu_ns, most_cpu_ns;
};

void contention_add(struct contention *sum, const struct counts *thread);

/* Summed over the threads. 0 if they seem to wait for work, and not for a lock. */
double contention_ns(const struct contention *sum);

#endif
