// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "output/cell.h"
#include "output/layout.h"

/* A name that is cut shorter says nothing. */
#define MIN_CUT_WIDTH	8

static size_t widest(const struct report *report, const struct column *column,
		     const struct list *rows)
{
	size_t width = strlen(column->heading);
	const struct row *row;
	char text[CELL_SIZE];

	list_for_each(row, rows)
		width = max_u64(width, cell_format(text, report, column, row, SIZE_MAX));
	return width;
}

/* Takes up to @excess from those furthest above their floors, and returns what is left of it. */
static size_t shrink(size_t *widths, const size_t *floors, size_t count, size_t excess)
{
	for (; excess; excess--) {
		size_t most = 0;

		for (size_t i = 1; i < count; i++)
			if (widths[i] - floors[i] >= widths[most] - floors[most])
				most = i;
		if (widths[most] == floors[most])
			break;
		widths[most]--;
	}
	return excess;
}

/* Each step lowers the floors. Counters come late, since measuring is half of printing. */
static void fit(const struct report *report, const struct list *shown, const struct list *rows,
		size_t *widths, size_t *floors, size_t excess)
{
	excess = shrink(widths, floors, shown->length, excess);
	for (size_t i = 0; i < shown->length && excess; i++) {
		const struct column *column = shown->items[i];

		if (column->type == COLUMN_COUNTER)
			floors[i] = widest(report, column, rows);
	}
	excess = shrink(widths, floors, shown->length, excess);

	for (size_t i = 0; i < shown->length; i++) {
		const struct column *column = shown->items[i];

		if (column->type == COLUMN_TEXT && floors[i] > MIN_CUT_WIDTH)
			floors[i] = MIN_CUT_WIDTH;
	}
	shrink(widths, floors, shown->length, excess);
}

size_t *layout(const struct report *report, const struct list *shown, const struct list *rows,
	       size_t screen_width)
{
	size_t *widths = must(calloc(shown->length, sizeof(*widths)));
	size_t *floors = must(calloc(shown->length, sizeof(*floors)));
	size_t total = shown->length - 1;
	bool can_fit = true;

	for (size_t i = 0; i < shown->length; i++) {
		const struct column *column = shown->items[i];

		/* A counter always fits its usual width. */
		floors[i] = column->type == COLUMN_COUNTER ? (size_t)column->width :
							     widest(report, column, rows);
		widths[i] = max_u64(floors[i], column->width);
		total += widths[i];
		can_fit &= column->type != COLUMN_SIZES;
	}
	/* Cutting names for the sake of a histogram would seldom be enough. */
	if (total > screen_width && can_fit)
		fit(report, shown, rows, widths, floors, total - screen_width);
	free(floors);
	return widths;
}
