/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between two digests. A difference that lost data could explain is left out. */
#ifndef IXSTAT_DIFF_CHANGES_H
#define IXSTAT_DIFF_CHANGES_H

#include "analysis/digest.h"
#include "cmd/diff/divergence.h"

/* A set of counters has a bit for each counter, and this bit for the elapsed time. */
#define ELAPSED		IXSTAT_NR_COUNTERS
#define ELAPSED_KEY	"elapsed_ns"

struct gate {
	bool set;
	double percent;
	uint64_t counters;	/* 0 means the steady ones */
	uint64_t least;		/* 0 means each unit's default */
};

struct counter_change {
	const char *key;
	enum ixstat_unit unit;
	uint64_t of[NR_SIDES];
	double share;		/* of the rise or fall; infinite from 0 */
	bool steady;		/* two runs of a deterministic program agree in it */
	bool differs, trips;
	bool notable;		/* by more than noise, and by a half or more */
};

struct row_change {
	const char *name;
	const struct digest_row *of[NR_SIDES];	/* one may be NULL */
	uint64_t measures;	/* a bit for each that differs */
	uint64_t calls, bytes;	/* how far apart the sides are */
};

enum { CHANGED_FILES, CHANGED_JOBS, CHANGED_MOUNTS, NR_CHANGED_TABLES };

struct changes {
	struct digest *of[NR_SIDES];
	const char *names[NR_SIDES];	/* of the first recording of each */

	/* Of runs: summed over the pairs of recordings, with the first that differs. */
	struct comparison comparison;
	bool exact;
	const char *divergence_names[NR_SIDES];

	struct list counters;
	struct list rows[NR_CHANGED_TABLES];	/* the largest change first */
	struct list only_in[NR_SIDES];		/* findings */
	uint64_t call_measures, byte_measures;	/* a bit for each that counts calls, or bytes */
	bool same_counts, tripped;
};

static inline uint64_t row_value(const struct digest_row *row, enum measure measure)
{
	return row ? row->of[measure] : 0;
}

/* The digests and the comparison must be set. */
void changes_find(struct changes *changes, const struct gate *gate);
void changes_free(struct changes *changes);

void changes_print_text(FILE *file, const struct changes *changes, const struct gate *gate, uint64_t top);
void changes_print_json(FILE *file, const struct changes *changes);

#endif
