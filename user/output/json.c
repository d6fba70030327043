// SPDX-License-Identifier: GPL-2.0-only
/* One JSON object a line, with exact counts. */
#include "output/jsonl.h"
#include "output/output.h"

static void print_json(const struct output *output, const struct report *report, size_t nr_rows)
{
	struct jsonl json = { .file = output->file };
	const struct column *column;

	jsonl_begin_report(&json, &report->moment, report->interval_ns);
	jsonl_open(&json, "rows", '[');
	for (size_t i = 0; i < nr_rows; i++) {
		jsonl_open(&json, NULL, '{');
		list_for_each(column, &output->columns)
			jsonl_column(&json, column, report->rows.items[i]);
		jsonl_close(&json, '}');
	}
	jsonl_close(&json, ']');
	jsonl_end(&json);
}

const struct format json_format = { .print = print_json, .for_programs = true };
