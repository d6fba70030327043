/* SPDX-License-Identifier: GPL-2.0-only */
/* Amounts over time, in a fixed number of buckets, which widen as the span grows. */
#ifndef IXSTAT_ANALYSIS_TIMELINE_H
#define IXSTAT_ANALYSIS_TIMELINE_H

#include <stdbool.h>
#include <stdint.h>

#define TIMELINE_BUCKETS	512

/* X(ID, key) */
#define SERIES(X)							\
	X(READS, reads)							\
	X(WRITES, writes)						\
	X(METADATA, metadata)	/* and all other calls */		\
	X(MISSES, misses)						\
	X(READ_BYTES, read_bytes)					\
	X(WRITE_BYTES, write_bytes)					\
	X(CALL_NS, call_ns)	/* of a run: in file calls */		\
	X(ALIVE_NS, alive_ns)	/* of a run: its threads' lives */	\
	X(CPU_NS, cpu_ns)	/* the rest are of a node */		\
	X(LAT_NS, lat_ns)						\
	X(THR_NS, thr_ns)						\
	X(IO_NS, io_ns)							\
	X(FLK_NS, flk_ns)						\
	X(FLT_NS, flt_ns)

#define ENUM_SERIES(id, key)	SERIES_##id,

enum series {
	SERIES(ENUM_SERIES)
	NR_SERIES
};

extern const char *const series_keys[NR_SERIES];

/* All zeros is an empty one. A time's bucket is its number of widths, modulo their count. */
struct timeline {
	bool used;
	unsigned int shift;	/* a bucket is 2^shift ns wide */
	uint64_t first_ns, last_ns;
	double buckets[TIMELINE_BUCKETS];
};

/* Spreads @amount evenly over that time. */
void timeline_add(struct timeline *timeline, uint64_t from_ns, uint64_t to_ns, double amount);

/* Two that cover one another have the same buckets. */
void timeline_cover(struct timeline *timeline, const struct timeline *other);

static inline unsigned int timeline_length(const struct timeline *timeline)
{
	return timeline->used ?
	       (timeline->last_ns >> timeline->shift) - (timeline->first_ns >> timeline->shift) + 1 : 0;
}

static inline double timeline_get(const struct timeline *timeline, unsigned int index)
{
	return timeline->buckets[((timeline->first_ns >> timeline->shift) + index) % TIMELINE_BUCKETS];
}

#endif
