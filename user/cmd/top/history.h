/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The last intervals, for sparklines. They are kept ungrouped, so that a newly chosen view, sort
 * or filter has a history at once.
 */
#ifndef IXSTAT_HISTORY_H
#define IXSTAT_HISTORY_H

#include "model/report.h"

#define HISTORY_LENGTH	32
/* For each kind of row: 16 MB. Beyond it, the oldest intervals make room. */
#define HISTORY_ROWS	50000

struct past_interval {
	struct past_row *rows;
	size_t length;
	bool has_sleepers;	/* rows that did nothing but wait */
};

struct history {
	struct past_interval of[IXSTAT_NR_KINDS][HISTORY_LENGTH];	/* newest first */
};

/* A row's rates, newest first. */
struct trend {
	const struct row *row;
	float rates[HISTORY_LENGTH];
};

/*
 * Adds what has risen in the ledger. Sleeping tasks are many, so they are kept only if @shown has
 * a wait among its columns.
 */
void history_add(struct history *history, const struct ledger *ledger,
		 const struct selection *shown);

/* Adds the past of a counter column to @trends, whose rows are of @selection. */
void history_trends(const struct history *history, const struct selection *selection,
		    const struct column *column, struct trend *trends, size_t length);

/* For intern_sweep(). */
void history_mark(const struct history *history);

void history_forget(struct history *history, enum ixstat_kind kind);
void history_free(struct history *history);

#endif
