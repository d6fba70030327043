/* SPDX-License-Identifier: GPL-2.0-only */
/* Aligns the columns of every table for people. */
#ifndef IXSTAT_LAYOUT_H
#define IXSTAT_LAYOUT_H

#include <stdio.h>

#include "model/report.h"

/* One space comes before each column, except the first and those that say otherwise. */
enum layout_kind {
	LAYOUT_NUMBER,	/* aligned right */
	LAYOUT_WORD,	/* aligned left */
	LAYOUT_MARK,	/* one character or none, such as '~', with no space before it */
	LAYOUT_NAME,	/* hostile text, which loses its end if the line has no room */
	LAYOUT_PATH,	/* likewise, but it loses its start */
	LAYOUT_NOTE,	/* follows a name or a path with no space, and is never cut */
};

struct layout_column {
	const char *heading;	/* may be ""; NULL ends the columns */
	unsigned int width;	/* at least; for a name or a path at most, and 0 for no limit */
	enum layout_kind kind;
};

/*
 * A table with fixed columns, which is printed row by row:
 *
 *	static const struct layout_column file_columns[] = {
 *		{ "calls", 5, LAYOUT_NUMBER }, { "", 1, LAYOUT_MARK }, { "FILE", 0, LAYOUT_PATH }, {}
 *	};
 *	struct layout table = { stream, file_columns, 80 };
 *
 *	layout_headings(&table);
 *	layout_row(&table, count_words(calls).text, "~", path);
 */
struct layout {
	FILE *file;
	const struct layout_column *columns;
	size_t line_width;	/* 0 for no limit */
};

void layout_headings(const struct layout *layout);

/* Takes a text for each column, or fewer. No line ends in spaces. */
#define layout_row(layout, ...) \
	layout_cells(layout, (const char *const[]){ __VA_ARGS__, NULL }, true)

/* @cells ends with NULL. Without @ends_line, the caller writes the rest of the last cell. */
void layout_cells(const struct layout *layout, const char *const *cells, bool ends_line);

/*
 * For the views, whose columns the user picks.
 * Returns a width for each of @shown, to be freed, with one space between them.
 * Columns keep their usual widths if they can, so that reports line up. To fit
 * the screen, padding goes first and then the longest names are cut. Numbers are
 * never cut, so the sum may still pass @screen_width.
 */
size_t *layout_widths(const struct report *report, const struct list *shown, const struct list *rows,
		      size_t screen_width);

/*
 * The wide columns in @shown lose the view's spare groups until they fit the screen. The usual
 * ones gain blocked_ns if one of @rows is hung, since that row would be all zeros.
 */
void layout_adapt(const struct report *report, struct list *shown, const struct list *rows,
		  enum column_set set, size_t screen_width);

#endif
