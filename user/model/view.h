/* SPDX-License-Identifier: GPL-2.0-only */
/* A view is what --by names: which rows it is made of, and what tells them apart. */
#ifndef IXSTAT_VIEW_H
#define IXSTAT_VIEW_H

#include "model/columns.h"

struct view {
	const char *name;
	enum ixstat_kind kind;
	const char *key;	/* rows that agree in this column are one */
	const char *labels;	/* the other columns that say whose a row is */
	const char *table;	/* the default columns of a table, within 80 characters */
};

const struct view *view_find(const char *name);
bool view_has(const struct view *view, const struct column *column);

/* Fills @chosen from a list such as "pid,csw". Exits on a name that is not in the view. */
void view_choose(const struct view *view, const char *names, struct list *chosen);

/* The columns of the machine formats: all that the device has. */
void view_choose_all(const struct view *view, struct list *chosen);

#endif
