/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IXS_COUNTS_H
#define IXS_COUNTS_H

#include <linux/bits.h>
#include <linux/kernel.h>

#include "ixstat.h"

#define IXS_NR_SLOTS	(IXSTAT_NR_COUNTERS + 2 * IXSTAT_SIZE_BINS)

/*
 * All that is counted of a task. Reads and writes are the sums of their
 * histograms, and are not kept, so that the two can never disagree.
 */
struct ixs_counts {
	union {
		struct {
			u64 of[IXSTAT_NR_COUNTERS];
			u64 sizes[2][IXSTAT_SIZE_BINS];	/* by READ and WRITE */
		};
		u64 slots[IXS_NR_SLOTS];
	};
};

/* A bit for each counter that an attached probe feeds. Fixed once loaded. */
extern u64 ixs_measured;
static_assert(BITS_PER_TYPE(ixs_measured) >= IXSTAT_NR_COUNTERS);

#endif
