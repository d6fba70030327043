// SPDX-License-Identifier: GPL-2.0-only
/* The table for people. Columns have fixed widths, so that reports line up. */
#include <string.h>

#include "output/output.h"
#include "text.h"

#define SCREEN_WIDTH	80

struct line {
	const struct output *output;
	size_t used;
};

static void put_spaces(struct line *line, size_t count)
{
	line->used += count;
	while (count--)
		putc_unlocked(' ', line->output->file);
}

static bool is_last(const struct line *line, const struct column *column)
{
	const struct list *chosen = &line->output->columns;

	return column == chosen->items[chosen->length - 1];
}

static void put_cell(struct line *line, const struct column *column, const char *text,
		     size_t width)
{
	size_t padding = width < (size_t)column->width ? column->width - width : 0;
	bool left = column->type == COLUMN_TEXT || column->type == COLUMN_SIZES;

	put_spaces(line, !!line->used + (left ? 0 : padding));
	while (*text)
		putc_unlocked(*text++, line->output->file);
	line->used += width;
	if (is_last(line, column))
		putc_unlocked('\n', line->output->file);
	else if (left)
		put_spaces(line, padding);
}

/* The last column may have the rest of the screen. */
static size_t room_for_text(const struct line *line, const struct column *column)
{
	if (is_last(line, column) && line->used + 1 + column->width < SCREEN_WIDTH)
		return SCREEN_WIDTH - line->used - 1;
	return column->width;
}

static size_t format_counter(char *out, const struct report *report, uint64_t count)
{
	if (report->period == PERIOD_SINCE_LOAD)
		return format_count(out, count);
	return format_rate(out, count, report->interval_ns);
}

static void put_value(struct line *line, const struct report *report, const struct column *column,
		      const struct row *row)
{
	struct value value = column_value(column, row);
	char text[SIZES_SIZE];
	size_t width;

	if (!value.present)
		width = stpcpy(text, strcmp(column->key, "cpu") ? "-" : "all") - text;
	else if (column->type == COLUMN_COUNTER)
		width = format_counter(text, report, value.number);
	else if (column->type == COLUMN_ID)
		width = format_number(text, value.number);
	else if (column->type == COLUMN_TEXT)
		width = escape(text, value.text, TEXT_TERMINAL, room_for_text(line, column));
	else
		width = format_sizes(text, value.bins) ?: (size_t)(stpcpy(text, "none") - text);
	put_cell(line, column, text, width);
}

static void put_row(const struct output *output, const struct report *report,
		    const struct row *row)
{
	struct line line = { .output = output };
	const struct column *column;

	list_for_each(column, &output->columns)
		put_value(&line, report, column, row);
}

static void put_title(const struct output *output, const struct report *report)
{
	double seconds = (double)report->interval_ns / NS_PER_SECOND;
	struct tm parts;
	char clock[16];

	if (output->printed)
		putc_unlocked('\n', output->file);
	strftime(clock, sizeof(clock), "%T", localtime_r(&report->time.tv_sec, &parts));
	if (report->period == PERIOD_SINCE_LOAD)
		fprintf(output->file, "%s  totals since load, %.0f s ago\n", clock, seconds);
	else if (report->period == PERIOD_AVERAGE)
		fprintf(output->file, "Average:  per second, over %.1f s\n", seconds);
	else
		fprintf(output->file, "%s  per second\n", clock);
}

static void put_all_cpus(const struct output *output, const struct report *report)
{
	struct row sum = { .label = { .cpu = NO_ID, .online = NO_ID } };
	const struct row *row;

	list_for_each(row, &report->rows)
		counts_add(&sum.counts, &row->counts);
	put_row(output, report, &sum);
}

static void print_table(const struct output *output, const struct report *report, size_t nr_rows)
{
	const struct selection *selection = report->selection;
	struct line headings = { .output = output };
	const struct column *column;

	put_title(output, report);
	list_for_each(column, &output->columns)
		put_cell(&headings, column, column->heading, strlen(column->heading));
	for (size_t i = 0; i < nr_rows; i++)
		put_row(output, report, report->rows.items[i]);
	if (selection->view->kind == IXSTAT_KIND_CPU && !selection->cpus.length &&
	    report->rows.length > 1)
		put_all_cpus(output, report);
}

const struct format table_format = { .print = print_table };
