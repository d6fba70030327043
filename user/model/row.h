/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module reports, decoded. */
#ifndef IXSTAT_ROW_H
#define IXSTAT_ROW_H

#include <stdbool.h>
#include <stdint.h>

#include "ixstat.h"

#define COMM_SIZE	16
#define OTHER		"(other)"
#define NO_ID		UINT32_MAX	/* in a row that stands for many */

enum { READ_SIZES, WRITE_SIZES };

/* The counters that rise while a task does nothing, from IXSTAT_LAT_NS on. */
enum { WAIT_LAT, WAIT_LCK, WAIT_IO, NR_WAITS };
#define WAIT_COUNTER(wait)	(IXSTAT_LAT_NS + (wait))
#define WAIT_COUNTERS		(BIT(IXSTAT_LAT_NS) | BIT(IXSTAT_LCK_NS) | BIT(IXSTAT_IO_NS))
_Static_assert(WAIT_COUNTER(WAIT_IO) == IXSTAT_IO_NS, "the waits must be neighbours");

/* Sets of counters, a bit for each. */
#define MISC_CALLS	(BIT(IXSTAT_SEEKS) | BIT(IXSTAT_SYNCS) | BIT(IXSTAT_READDIRS) | \
			 BIT(IXSTAT_MMAPS))
#define METADATA_CALLS	(BIT(IXSTAT_OPENS) | BIT(IXSTAT_STATS) | BIT(IXSTAT_MISSES) | \
			 BIT(IXSTAT_READDIRS) | BIT(IXSTAT_CHANGES))
#define FILE_CALLS	(BIT(IXSTAT_READS) | BIT(IXSTAT_WRITES) | BIT(IXSTAT_OPENS) | \
			 BIT(IXSTAT_STATS) | BIT(IXSTAT_MISSES) | BIT(IXSTAT_CHANGES) | MISC_CALLS)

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

/* Whose counts they are. Its strings are interned, so a copy is as good as it. */
struct label {
	enum ixstat_kind kind;
	uint64_t serial, cgroup;
	uint32_t cpu, tid, pid, uid;
	uint32_t exited, online;
	uint32_t abi, nr;
	uint32_t waiting[NR_WAITS];	/* how many of its tasks are in each wait */
	char comm[COMM_SIZE];
	const char *path, *dev, *fstype, *layers;
	uint64_t fsid;
	uint32_t mounted;

	/* What the module does not know, and names_fill() adds. A recording has them set. */
	const char *job, *mount, *syscall;
	const char *user;	/* if NULL, it is looked up on demand */
	const char *source;	/* of a shared mount, if it was found live */
	uint64_t mntns;
	uint32_t shared;
};

struct row {
	struct label label;
	struct counts counts;
};

struct meta {
	uint64_t time_ns, load_id, load_ns;
	uint64_t untracked, overflowed, evicted, expired;
	uint32_t untracked_by, overflowed_by, evicted_by;	/* for explain_limits() */
	uint32_t small_bytes;
};

/* A thread or a process, which has a pid and a name. */
static inline bool kind_is_task(enum ixstat_kind kind)
{
	return kind == IXSTAT_KIND_TASK || kind == IXSTAT_KIND_PROCESS;
}

/* Its rows belong to a user and a job. */
static inline bool kind_is_owned(enum ixstat_kind kind)
{
	return kind != IXSTAT_KIND_CPU && kind != IXSTAT_KIND_SYSCALL;
}

/* Stands for whatever found no row of its own. */
static inline bool is_remainder(const struct label *label)
{
	return !label->cgroup && (label->kind == IXSTAT_KIND_CGROUP ||
				  (label->kind == IXSTAT_KIND_MOUNT && !label->serial));
}

static inline uint64_t counts_sum(const struct counts *counts, uint64_t counters)
{
	uint64_t sum = 0;

	for (; counters; counters &= counters - 1)
		sum += counts->of[__builtin_ctzll(counters)];
	return sum;
}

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
