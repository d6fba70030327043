// SPDX-License-Identifier: GPL-2.0-only
/* The changes as one line of JSON. */
#include "cmd/diff/diff.h"
#include "output/jsonl.h"
#include "profile/words.h"

static const char *const side_keys[] = { "a", "b" };

static void put_side(struct jsonl *json, const struct changes *changes, enum side side)
{
	const struct digest *digest = changes->of[side];

	jsonl_open(json, side_keys[side], '{');
	jsonl_text(json, "file", changes->names[side]);
	jsonl_number(json, "recordings", digest->recordings);
	jsonl_text(json, "host", digest->moment.host);
	jsonl_text(json, "time", timestamp_words(&digest->moment).text);
	jsonl_text_list(json, "notes", &digest->notes);
	jsonl_close(json, '}');
}

static void put_call(struct jsonl *json, const char *key, const struct call_details *call,
		     bool with_argument)
{
	if (!call->present) {
		jsonl_null(json, key);
		return;
	}
	jsonl_open(json, key, '{');
	jsonl_text(json, "op", op_words[call->op]);
	jsonl_text(json, "path", call->name);
	jsonl_text(json, "other", call->other);
	jsonl_text(json, "error", call->result < 0 ? error_words(call->result).text : NULL);
	if (call->lock_start || call->lock_length) {
		jsonl_number(json, "lock_start", call->lock_start);
		jsonl_number(json, "lock_length", call->lock_length);
	}
	if (with_argument || call->op == IXSTAT_OP_LOCK)
		jsonl_number(json, "argument", call->argument);
	if (call->result > 0)
		jsonl_signed(json, "result", call->result);
	jsonl_close(json, '}');
}

static void put_divergence(struct jsonl *json, const struct changes *changes)
{
	const struct divergence *first = &changes->comparison.first;

	jsonl_open(json, "first", '{');
	jsonl_text(json, "place", first->place);
	jsonl_number(json, "agreed", first->agreed);
	jsonl_bool(json, "raced", first->raced);
	put_call(json, "last", &first->last, changes->exact);
	for_each_side(side) {
		if (!first->of[side].exists) {
			jsonl_null(json, side_keys[side]);
			continue;
		}
		jsonl_open(json, side_keys[side], '{');
		jsonl_text(json, "file", changes->divergence_names[side]);
		jsonl_number(json, "pid", first->of[side].pid);
		jsonl_number(json, "tid", first->of[side].tid);
		jsonl_text(json, "comm", first->of[side].comm);
		jsonl_number(json, "time_ns", first->of[side].ns);
		put_call(json, "call", &first->of[side].call, changes->exact || first->raced);
		jsonl_close(json, '}');
	}
	jsonl_close(json, '}');
}

static void put_comparison(struct jsonl *json, const struct changes *changes)
{
	const struct comparison *comparison = &changes->comparison;

	if (changes->of[BEFORE]->of_nodes) {
		jsonl_null(json, "order");
		return;
	}
	jsonl_open(json, "order", '{');
	jsonl_number(json, "threads", comparison->threads);
	jsonl_number(json, "agreed", comparison->calls);
	jsonl_number(json, "differing", comparison->differing);
	jsonl_number(json, "unsure", comparison->unsure);
	if (comparison->differing)
		put_divergence(json, changes);
	else
		jsonl_null(json, "first");
	jsonl_close(json, '}');
}

static void put_counters(struct jsonl *json, const struct changes *changes)
{
	const struct counter_change *change;

	jsonl_open(json, "counters", '{');
	list_for_each(change, &changes->counters)
		jsonl_numbers(json, change->key, change->of, NR_SIDES);
	jsonl_close(json, '}');
	jsonl_open(json, "over", '[');
	list_for_each(change, &changes->counters)
		if (change->trips)
			jsonl_text(json, NULL, change->key);
	jsonl_close(json, ']');
}

static void put_rows(struct jsonl *json, const char *key, const char *name_key, const struct list *rows)
{
	const struct row_change *change;

	jsonl_open(json, key, '[');
	list_for_each(change, rows) {
		jsonl_open(json, NULL, '{');
		jsonl_text(json, name_key, change->name);
		if (!change->of[BEFORE] || !change->of[AFTER])
			jsonl_text(json, "only_in", side_keys[!change->of[BEFORE]]);
		for (int i = 0; i < NR_MEASURES; i++) {
			uint64_t pair[] = { row_value(change->of[BEFORE], i), row_value(change->of[AFTER], i) };

			if (change->measures & BIT(i))
				jsonl_numbers(json, measure_keys[i], pair, NR_SIDES);
		}
		jsonl_close(json, '}');
	}
	jsonl_close(json, ']');
}

void changes_print_json(FILE *file, const struct changes *changes)
{
	struct jsonl json = { .file = file };

	jsonl_open(&json, NULL, '{');
	for_each_side(side)
		put_side(&json, changes, side);
	jsonl_bool(&json, "same", changes->same_counts && !changes->comparison.differing);
	put_comparison(&json, changes);
	put_counters(&json, changes);
	findings_put(&json, "gained", &changes->only_in[AFTER]);
	findings_put(&json, "lost", &changes->only_in[BEFORE]);
	sites_put(&json, changes);
	put_rows(&json, "files", "path", &changes->rows[CHANGED_FILES]);
	put_rows(&json, "waits", "path", &changes->rows[CHANGED_WAITS]);
	put_rows(&json, "jobs", "job", &changes->rows[CHANGED_JOBS]);
	put_rows(&json, "mounts", "mount", &changes->rows[CHANGED_MOUNTS]);
	jsonl_end(&json);
}
