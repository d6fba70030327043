/* SPDX-License-Identifier: GPL-2.0-only */
/* Draws the sizes of a row's reads and writes side by side, and a mount's sleeps below, a line at a time. */
#ifndef IXSTAT_HISTOGRAM_H
#define IXSTAT_HISTOGRAM_H

#include "model/report.h"

#define MAX_BAR_WIDTH		48
#define HISTOGRAM_LINE_SIZE	(2 * 3 * MAX_BAR_WIDTH + 64)

/* Some histograms that share their lines and their scale. */
struct chart {
	int first, last;	/* of the row's histograms */
	size_t lines;		/* with the heading; 0 if they are empty */
	uint8_t bins[IXSTAT_SIZE_BINS];	/* those that hold something */
	uint64_t most;
};

struct histogram {
	size_t lines;

	const struct report *report;
	const struct row *row;
	struct chart sizes, sleeps;
	size_t bar_width;
};

/* Lines are at most @width wide, if that is 24 or more. */
void histogram_init(struct histogram *histogram, const struct report *report,
		    const struct row *row, size_t width);
void histogram_line(char *out, const struct histogram *histogram, size_t line);

#endif
