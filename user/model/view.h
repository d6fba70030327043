/* SPDX-License-Identifier: GPL-2.0-only */
/* A view is what --by names: which rows it is made of, and what tells them apart. */
#ifndef IXSTAT_VIEW_H
#define IXSTAT_VIEW_H

#include "lib/map.h"
#include "model/columns.h"

#define MAX_KEYS	6

/* Where a table's columns are from. A view's own may change to suit the screen and the rows. */
enum column_set { COLUMNS_CHOSEN, COLUMNS_USUAL, COLUMNS_WIDE };

struct view {
	const char *name;
	enum ixstat_kind kind;
	const char *key;	/* rows that agree in these columns are one */
	const char *labels;	/* the columns that say whose a row is */
	const char *extras;	/* more of them, which cost a look-up and come on request */
	const char *table;	/* the default columns of a table, within 80 characters */
	const char *wide;	/* those of --wide */
	const char *const *spare;	/* groups of those that a narrow screen loses; ends with NULL */
	const char *wide_sort;	/* and its order, if not the usual */

	const struct column *keys[MAX_KEYS + 1];	/* key, looked up */
};

/* Such as "task" or "job,mount". A view lasts for ever, and each has one address. */
const struct view *view_find(const char *name);

/* Returns the view that groups mount rows in the same way, or NULL if there is none. */
const struct view *view_on_mounts(const struct view *view);

/* 0 if the rows are one in this view. */
int view_compare(const struct view *view, const struct row *a, const struct row *b);

/* Equal for rows that are one in this view. It is valid until the next call. */
struct map_bytes view_key(const struct view *view, const struct row *row);

bool view_has(const struct view *view, const struct column *column);

/* Fills @chosen from a list such as "pid,csw". Fails on a name that is not in the view. */
bool view_choose(const struct view *view, const char *names, struct list *chosen);

/* Chooses the default columns of JSON and CSV, which are all that the device has. */
void view_choose_all(const struct view *view, struct list *chosen);

#endif
