/* SPDX-License-Identifier: GPL-2.0-only */
/* What is on the screen, and the keys that change it. */
#ifndef IXSTAT_SCREEN_H
#define IXSTAT_SCREEN_H

#include "cmd/top/browser.h"

#define NR_TABS		9

struct screen {
	struct browser browser;
	bool paused, sizes, typing, helping, done;
	const char *hint;	/* why the last key did nothing */
	int page;		/* how many rows fitted when last drawn */
};

/* keys.c */
struct binding {
	int keys[4];
	void (*handle)(struct screen *screen, int key);
	const char *name, *description;
};

extern const char *const tabs[NR_TABS];
extern const struct binding bindings[];
extern const size_t nr_bindings;

/* The place in tabs[] of the view that the user started from, or -1. */
int current_tab(const struct screen *screen);
void screen_press(struct screen *screen, int key);

/* grid.c: the headings on line @y and the rows below. Returns how many columns did not fit. */
int grid_draw(struct screen *screen, int y, int height);

/* screen.c */
void screen_draw(struct screen *screen);

#endif
