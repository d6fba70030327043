/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module reports, decoded. */
#ifndef IXSTAT_ROW_H
#define IXSTAT_ROW_H

#include <stdbool.h>
#include <stdint.h>

#include "ixstat.h"

#define COMM_SIZE	16
#define NO_ID		UINT32_MAX	/* in a row that stands for many */

enum { READ_SIZES, WRITE_SIZES };

#define NR_SLOTS	(IXSTAT_NR_COUNTERS + 2 * IXSTAT_SIZE_BINS)

struct counts {
	uint64_t measured;	/* a bit for each counter; the histograms go with reads */
	union {
		struct {
			uint64_t of[IXSTAT_NR_COUNTERS];
			uint64_t sizes[2][IXSTAT_SIZE_BINS];
		};
		uint64_t slots[NR_SLOTS];
	};
};

/* Whose counts they are. */
struct label {
	enum ixstat_kind kind;
	uint64_t serial, cgroup;
	uint32_t cpu, tid, pid, uid;
	uint32_t exited, online;
	char comm[COMM_SIZE];
};

struct row {
	struct label label;
	struct counts counts;
};

struct meta {
	uint64_t time_ns, load_id, load_ns;
	uint64_t untracked, overflowed, evicted, expired;
};

static inline void counts_add(struct counts *sum, const struct counts *more)
{
	sum->measured |= more->measured;
	for (int i = 0; i < NR_SLOTS; i++)
		sum->slots[i] += more->slots[i];
}

static inline uint64_t bin_lower_edge(int bin)
{
	return (1ULL << bin) >> 1;
}

#endif
