/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IXS_COUNTS_H
#define IXS_COUNTS_H

#include <linux/bits.h>
#include <linux/kcsan-checks.h>
#include <linux/kernel.h>

#include "ixstat.h"

enum {
#define IXS_ENUM_TASK_COUNTER(id, ...) IXS_TASK_COUNTER_##id,
	IXSTAT_TASK_COUNTERS(IXS_ENUM_TASK_COUNTER)
	IXS_NR_TASK_COUNTERS
};

#define IXS_NR_BINS	(2 * IXSTAT_SIZE_BINS)
#define IXS_NR_WORDS	(IXS_NR_TASK_COUNTERS + IXS_NR_BINS)

/*
 * All that is counted of a task. Reads and writes are the sums of their
 * histograms, and are not kept, so that the two can never disagree.
 */
struct ixs_counts {
	union {
		struct {
			u64 of[IXS_NR_TASK_COUNTERS];
			u64 sizes[2][IXSTAT_SIZE_BINS];	/* by READ and WRITE */
		};
		u64 words[IXS_NR_WORDS];
	};
};

/*
 * For a count that others read meanwhile, and may find old or new. A second writer
 * would lose counts. WRITE_ONCE() would turn one instruction into three.
 */
static __always_inline void ixs_add(u64 *count, u64 n)
{
	ASSERT_EXCLUSIVE_WRITER(*count);
	data_race(*count += n);	/* see above */
}

/* A word that this leaves free holds a counter that only old kernels need. */
#define IXS_UNMEASURED_WORD	IXSTAT_READS

/* The waits are neighbours in the table of counters. */
#define IXS_FIRST_WAIT	IXSTAT_LAT_NS
#define IXS_NR_WAITS	(IXSTAT_IO_NS - IXSTAT_LAT_NS + 1)
#define IXS_NO_WAIT	0

/* Numbers the counters that mount rows carry. Any other does not raise the number. */
#define IXS_ENUM_MOUNT_COUNTER(id, key, number, heading, unit, scope, text)		\
	IXS_MOUNT_COUNTER_##id,								\
	IXS_AFTER_##id = IXS_MOUNT_COUNTER_##id - !(IXSTAT_SCOPE_##scope & IXSTAT_ON_MOUNT),

enum {
	IXSTAT_TASK_COUNTERS(IXS_ENUM_MOUNT_COUNTER)
	IXS_NR_MOUNT_COUNTERS
};

#define IXS_MOUNT_INDEX(id, key, number, heading, unit, scope, text) \
	IXSTAT_SCOPE_##scope & IXSTAT_ON_MOUNT ? IXS_MOUNT_COUNTER_##id : IXS_NR_MOUNT_COUNTERS,

/* Returns IXS_NR_MOUNT_COUNTERS for a counter that mount rows do not carry. */
static __always_inline unsigned int ixs_mount_index(enum ixstat_counter counter)
{
	static const u8 indexes[] = { IXSTAT_TASK_COUNTERS(IXS_MOUNT_INDEX) };

	return indexes[counter];
}

extern const struct ixs_counter {
	u8 attr, scope;
} ixs_counters[IXSTAT_NR_COUNTERS];

/* A bit for each counter. A probe that cannot attach clears its own. Fixed once loaded. */
extern u64 ixs_measured;
static_assert(BITS_PER_TYPE(ixs_measured) >= IXSTAT_NR_COUNTERS);

void ixs_measured_init(void);

#endif
