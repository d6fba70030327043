/* SPDX-License-Identifier: GPL-2.0-only */
/* How wide each column of a table is. */
#ifndef IXSTAT_LAYOUT_H
#define IXSTAT_LAYOUT_H

#include "model/report.h"

/*
 * Returns a width for each of @shown, to be freed, with one space between them.
 * Columns keep their usual widths if they can, so that reports line up. To fit
 * the screen, padding goes first and then the longest names are cut. Numbers are
 * never cut, so the sum may still pass @screen_width.
 */
size_t *layout(const struct report *report, const struct list *shown, const struct list *rows,
	       size_t screen_width);

#endif
