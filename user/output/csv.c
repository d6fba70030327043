// SPDX-License-Identifier: GPL-2.0-only
/* One heading line, then a line for each row of each report, with exact counts. */

#include "output/cell.h"
#include "output/output.h"

static void put_field(FILE *file, const char *text)
{
	bool quote = strpbrk(text, "\",;");

	if (quote)
		putc_unlocked('"', file);
	for (; *text; text++) {
		if (*text == '"')
			putc_unlocked('"', file);
		putc_unlocked(*text, file);
	}
	if (quote)
		putc_unlocked('"', file);
}

/* A spreadsheet would run a name that starts like a formula. An apostrophe stops it. */
static void put_text(FILE *file, const char *text)
{
	char *field = must(malloc(1 + ESCAPED_SIZE(strlen(text))));
	char first = text[strspn(text, " ")];

	field[0] = '\'';
	escape(field + 1, text, TEXT_CSV, SIZE_MAX);
	put_field(file, first && strchr("=+-@", first) ? field : field + 1);
	free(field);
}

static void put_value(FILE *file, const struct column *column, struct value value)
{
	char text[SIZES_SIZE];

	putc_unlocked(',', file);
	if (!value.present) {
		putc_unlocked('-', file);
	} else if (column->type == COLUMN_TEXT) {
		put_text(file, value.text);
	} else if (column->type == COLUMN_SIZES) {
		format_sizes(text, value.bins);
		put_field(file, text);
	} else {
		fwrite_unlocked(text, 1, format_number(text, value.number), file);
	}
}

static void print_csv(const struct output *output, const struct report *report, size_t nr_rows)
{
	struct words time = timestamp_words(&report->moment);
	const struct column *column;

	if (!output->printed) {
		fputs("host,time,interval_ns", output->file);
		list_for_each(column, &output->columns)
			fprintf(output->file, ",%s", column->key);
		putc_unlocked('\n', output->file);
	}
	for (size_t i = 0; i < nr_rows; i++) {
		put_text(output->file, report->moment.host);
		fprintf(output->file, ",%s,%ju", time.text, (uintmax_t)report->interval_ns);
		list_for_each(column, &output->columns)
			put_value(output->file, column, column_value(column, report->rows.items[i]));
		putc_unlocked('\n', output->file);
	}
}

const struct format csv_format = { .print = print_csv, .for_programs = true };
