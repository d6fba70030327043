// SPDX-License-Identifier: GPL-2.0-only
/* One JSON object a line, with exact counts. */
#include <string.h>

#include "output/json.h"
#include "output/output.h"
#include "run/jsonl.h"
#include "text.h"

struct json_object *json_text(const char *text)
{
	char *escaped = must(malloc(ESCAPED_SIZE(strlen(text))));
	struct json_object *object;

	escape(escaped, text, TEXT_JSON, SIZE_MAX);
	object = must(json_object_new_string(escaped));
	free(escaped);
	return object;
}

void json_put(FILE *file, struct json_object *object)
{
	int style = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;

	fputs(must((void *)json_object_to_json_string_ext(object, style)), file);
}

static void put_sizes(struct jsonl *json, const char *key, const uint64_t *bins)
{
	char edge[NUMBER_SIZE];

	jsonl_open(json, key, '{');
	for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++) {
		if (!bins[bin])
			continue;
		format_number(edge, bin_lower_edge(bin));
		jsonl_number(json, edge, bins[bin]);
	}
	jsonl_close(json, '}');
}

static void put_value(struct jsonl *json, const struct column *column, struct value value)
{
	if (!value.present)
		jsonl_null(json, column->key);
	else if (column->type == COLUMN_TEXT)
		jsonl_text(json, column->key, value.text);
	else if (column->type == COLUMN_SIZES)
		put_sizes(json, column->key, value.bins);
	else
		jsonl_number(json, column->key, value.number);
}

static void print_json(const struct output *output, const struct report *report, size_t nr_rows)
{
	struct jsonl json = { .file = output->file };
	const struct column *column;
	char time[MOMENT_SIZE];

	format_timestamp(time, &report->moment);
	jsonl_open(&json, NULL, '{');
	jsonl_text(&json, "host", report->moment.host);
	jsonl_text(&json, "time", time);
	jsonl_number(&json, "interval_ns", report->interval_ns);
	jsonl_open(&json, "rows", '[');
	for (size_t i = 0; i < nr_rows; i++) {
		jsonl_open(&json, NULL, '{');
		list_for_each(column, &output->columns)
			put_value(&json, column, column_value(column, report->rows.items[i]));
		jsonl_close(&json, '}');
	}
	jsonl_close(&json, ']');
	jsonl_close(&json, '}');
	putc_unlocked('\n', output->file);
}

const struct format json_format = { .print = print_json, .for_programs = true };
