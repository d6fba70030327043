/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of top: the view, its rows and their order, and the views that led to it. */
#ifndef IXSTAT_BROWSER_H
#define IXSTAT_BROWSER_H

#include "cli/options.h"
#include "cmd/top/feed.h"

#define MAX_LEVELS	8
#define FILTER_SIZE	64

/* Each level but the first shows the parts of the row chosen in the one before. */
struct level {
	const struct view *view;
	const struct column *sort;
	char filter[FILTER_SIZE];
	size_t cursor, first;	/* the selected row, and the first on the screen */
	bool following;		/* the cursor stays on chosen, wherever that sorts */
	struct row chosen;
};

struct browser {
	const struct options *options;
	struct feed *feed;
	struct level levels[MAX_LEVELS], *level;
	bool wide, idle_too;
	bool stale;		/* set it after a change to any of the above but the cursor */

	/* What browser_update() makes of them. */
	struct list columns, rows;
	struct selection selection;
	struct report report;
	bool filters_apply, filters_ignored;	/* any of those on the command line */

	struct row idle_row;	/* the chosen row while it is idle */
	struct range parent_pid;
	void *parent_pids;
	unsigned int reloads;
};

void browser_open(struct browser *browser, const struct options *options, struct feed *feed);
void browser_update(struct browser *browser);

static inline bool browser_is_inside(const struct browser *browser)
{
	return browser->level > browser->levels;
}

/* NULL if there are no rows. */
const struct row *browser_selected(const struct browser *browser);
void browser_move(struct browser *browser, long rows);

void browser_switch(struct browser *browser, const struct view *view);

/* By the next or previous column. Before the first comes busiest first. */
void browser_sort(struct browser *browser, int step);

/* The view that splits the selected row into its parts, mounts or calls. NULL if none does. */
const struct view *browser_parts(const struct browser *browser);
const struct view *browser_mounts(const struct browser *browser);
const struct view *browser_calls(const struct browser *browser);

void browser_enter(struct browser *browser, const struct view *view);
void browser_leave(struct browser *browser);

void browser_close(struct browser *browser);

#endif
