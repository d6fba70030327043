// SPDX-License-Identifier: GPL-2.0-only
/* One JSON object a line, with exact counts. */
#include <string.h>

#include "output/json.h"
#include "output/output.h"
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

static struct json_object *new_sizes(const uint64_t *bins)
{
	struct json_object *object = must(json_object_new_object());
	char edge[NUMBER_SIZE];

	for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++) {
		if (!bins[bin])
			continue;
		format_number(edge, bin_lower_edge(bin));
		json_object_object_add(object, edge, must(json_object_new_uint64(bins[bin])));
	}
	return object;
}

static struct json_object *new_value(const struct column *column, struct value value)
{
	if (!value.present)
		return NULL;
	if (column->type == COLUMN_TEXT)
		return json_text(value.text);
	if (column->type == COLUMN_SIZES)
		return new_sizes(value.bins);
	return must(json_object_new_uint64(value.number));
}

void json_put(FILE *file, struct json_object *object)
{
	int style = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;

	fputs(must((void *)json_object_to_json_string_ext(object, style)), file);
}

/* One object serves every row, so that memory does not grow with their number. */
static void put_rows(const struct output *output, const struct report *report, size_t nr_rows)
{
	struct json_object *object = must(json_object_new_object());
	const struct column *column;

	for (size_t i = 0; i < nr_rows; i++) {
		list_for_each(column, &output->columns) {
			struct value value = column_value(column, report->rows.items[i]);

			json_object_object_add(object, column->key, new_value(column, value));
		}
		if (i)
			putc(',', output->file);
		json_put(output->file, object);
	}
	json_object_put(object);
}

static void print_json(const struct output *output, const struct report *report, size_t nr_rows)
{
	struct json_object *host = json_text(report->moment.host);
	char time[MOMENT_SIZE];

	format_timestamp(time, &report->moment);
	fputs("{\"host\":", output->file);
	json_put(output->file, host);
	json_object_put(host);
	fprintf(output->file, ",\"time\":\"%s\",\"interval_ns\":%ju,\"rows\":[", time,
		(uintmax_t)report->interval_ns);
	put_rows(output, report, nr_rows);
	fputs("]}\n", output->file);
}

const struct format json_format = { .print = print_json, .for_programs = true };
