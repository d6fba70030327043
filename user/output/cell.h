/* SPDX-License-Identifier: GPL-2.0-only */
/* One value, as people see it. */
#ifndef IXSTAT_CELL_H
#define IXSTAT_CELL_H

#include "lib/text.h"
#include "model/report.h"

/* Formats a histogram as the device does: LOWER:COUNT,... */
#define SIZES_SIZE	(IXSTAT_SIZE_BINS * 2 * NUMBER_SIZE)
size_t format_sizes(char *out, const uint64_t *bins);

#define MAX_TEXT_WIDTH	512
#define CELL_SIZE	(ESCAPED_SIZE(MAX_TEXT_WIDTH) + 8)
_Static_assert(CELL_SIZE >= SIZES_SIZE, "a cell must hold a histogram");

/* Returns the width. Only names are cut to @max_width. */
size_t cell_format(char *out, const struct report *report, const struct column *column,
		   const struct row *row, size_t max_width);

/* A total or a rate, as the report's period has it. */
size_t cell_format_count(char *out, const struct report *report, uint64_t count);

static inline bool cell_keeps_left(const struct column *column)
{
	return column->type == COLUMN_TEXT || column->type == COLUMN_SIZES;
}

#endif
