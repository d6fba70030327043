/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between two digests. A loss that could explain a difference rules it out. */
#ifndef IXSTAT_DIFF_CHANGES_H
#define IXSTAT_DIFF_CHANGES_H

#include "analysis/digest.h"
#include "cmd/diff/order.h"

/* Sets of counters have a bit for each, and this one. */
#define ELAPSED		IXSTAT_NR_COUNTERS
#define ELAPSED_KEY	"elapsed_ns"

/* Those that two runs of a deterministic program agree in. */
#define STEADY_COUNTERS	(FILE_CALLS | BIT(IXSTAT_READ_BYTES) | BIT(IXSTAT_WRITE_BYTES) | \
			 BIT(IXSTAT_SMALL_READS) | BIT(IXSTAT_SMALL_WRITES))

struct gate {
	bool set;
	double percent;
	uint64_t counters;	/* 0: the steady ones */
	uint64_t least;		/* 0: as suits each unit */
};

struct counter_change {
	const char *key;
	enum ixstat_unit unit;
	uint64_t of[NR_SIDES];
	double share;		/* of the rise or fall; infinite from 0 */
	bool steady, differs, trips;
	bool notable;		/* by more than noise, and by a half or more */
};

struct row_change {
	const char *name;
	const struct digest_row *of[NR_SIDES];	/* one may be NULL */
	uint32_t measures;	/* a bit for each that differs */
	uint64_t calls, bytes;	/* by how many */
};

enum { CHANGED_FILES, CHANGED_JOBS, CHANGED_MOUNTS, NR_CHANGED_TABLES };

struct changes {
	struct digest *of[NR_SIDES];
	const char *names[NR_SIDES];	/* of the first recording of each */

	/* Of runs: summed over the pairs of recordings, with the first that differs. */
	struct order order;
	bool exact;
	const char *order_names[NR_SIDES];

	struct list counters;
	struct list rows[NR_CHANGED_TABLES];	/* the largest change first */
	struct list only_in[NR_SIDES];		/* findings */
	bool same_counts, tripped;
};

static inline uint64_t row_value(const struct digest_row *row, enum measure measure)
{
	return row ? row->of[measure] : 0;
}

/* The digests and the order must be set. */
void changes_find(struct changes *changes, const struct gate *gate);
void changes_free(struct changes *changes);

void changes_print_text(FILE *file, const struct changes *changes, const struct gate *gate, uint64_t top);
void changes_print_json(FILE *file, const struct changes *changes);

#endif
