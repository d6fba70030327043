// SPDX-License-Identifier: GPL-2.0-only
/* The hottest functions and the longest waits of a run, from its samples. */
#include "cmd/run/outcome.h"
#include "lib/intern.h"
#include "lib/text.h"
#include "profile/sites.h"
#include "profile/words.h"

#define LEAST_IN_JSON	0.001

static void print_spots(const struct layout *table, const struct stack_set *time, unsigned int kinds,
			uint64_t top)
{
	struct stack_set spots = stack_set_by_spot(time, kinds);
	const struct stack_share *spot;
	uint64_t rest_ns = 0;

	if (spots.samples)
		start_table(table);
	map_for_each(spot, &spots.shares) {
		char *text = NULL;

		if (spot->order > top) {
			rest_ns += spot->weight;
			continue;
		}
		say_spot(&text, spot->stack);
		layout_row(table, time_words(spot->weight).text,
			   kinds == SAMPLED(CPU) ? percent_words(share_in(&spots, spot)).text :
						   sample_key(spot->kind), text);
		free(text);
	}
	if (rest_ns)
		layout_row(table, time_words(rest_ns).text, "",
			   intern_printf("and %s more", count_words(map_count(&spots.shares) - top).text));
	stack_set_free(&spots);
}

static struct list notes_of(const struct profile *profile)
{
	struct list notes = {};

	stack_notes(&notes, &profile->samples.time, profile->threads_ns, profile->samples.folded,
		    profile->names_cut_short);
	return notes;
}

void print_hot_code(FILE *file, const struct profile *profile, const struct outcome_style *style)
{
	static const struct layout_column cpu_columns[] = {
		FIGURE("time"), FIGURE("share"), { "HOTTEST FUNCTIONS", 0, LAYOUT_NAME }, {}
	};
	static const struct layout_column wait_columns[] = {
		FIGURE("time"), { "state", 8, LAYOUT_WORD }, { "LONGEST WAITS", 0, LAYOUT_NAME }, {}
	};
	const struct stack_set *time = &profile->samples.time;
	struct list notes = notes_of(profile);
	const char *note;

	if (!time->samples)
		return;
	print_spots(&(struct layout){ file, cpu_columns, 0 }, time, SAMPLED(CPU), style->top);
	print_spots(&(struct layout){ file, wait_columns, 0 }, time, SAMPLED_WAITS, style->top);
	fprintf(file, "These times are estimated from %s, and summed over threads.\n",
		plural_words(time->samples, "sample", "samples").text);
	list_for_each(note, &notes)
		print_wrapped(file, note, 0, style->width);
	free(notes.items);
}

static void put_spots(struct jsonl *json, const char *key, const struct stack_set *time, unsigned int kinds)
{
	struct stack_set spots = stack_set_by_spot(time, kinds);
	const struct stack_share *share;

	jsonl_open(json, key, '[');
	map_for_each(share, &spots.shares) {
		if (share_in(&spots, share) < LEAST_IN_JSON && share->order > 1)
			break;
		jsonl_open(json, NULL, '{');
		spot_put(json, share);
		jsonl_number(json, "time_ns", share->weight);
		jsonl_share(json, "share", share_in(&spots, share));
		jsonl_number(json, "samples", share->samples);
		jsonl_close(json, '}');
	}
	jsonl_close(json, ']');
	stack_set_free(&spots);
}

void put_hot_code(struct jsonl *json, const struct profile *profile)
{
	const struct stack_set *time = &profile->samples.time;
	struct list notes = notes_of(profile);

	if (!time->samples)
		return;
	jsonl_open(json, "samples", '{');
	jsonl_number(json, "count", time->samples);
	jsonl_number(json, "time_ns", time->weight);
	jsonl_number(json, "folded", profile->samples.folded);
	jsonl_text_list(json, "notes", &notes);
	put_spots(json, "hottest", time, SAMPLED(CPU));
	put_spots(json, "waits", time, SAMPLED_WAITS);
	jsonl_close(json, '}');
	free(notes.items);
}
