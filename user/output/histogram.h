/* SPDX-License-Identifier: GPL-2.0-only */
/* Draws the sizes of a row's reads and writes side by side, a line at a time. */
#ifndef IXSTAT_HISTOGRAM_H
#define IXSTAT_HISTOGRAM_H

#include "model/report.h"

#define MAX_BAR_WIDTH		48
#define HISTOGRAM_LINE_SIZE	(2 * 3 * MAX_BAR_WIDTH + 64)

struct histogram {
	size_t lines;		/* with the heading; 0 if the row has neither reads nor writes */

	const struct report *report;
	const struct row *row;
	uint8_t bins[IXSTAT_SIZE_BINS];	/* those that hold something */
	uint64_t most;
	size_t bar_width;
};

/* Lines are at most @width wide, if that is 24 or more. */
void histogram_init(struct histogram *histogram, const struct report *report,
		    const struct row *row, size_t width);
void histogram_line(char *out, const struct histogram *histogram, size_t line);

#endif
