// SPDX-License-Identifier: GPL-2.0-only
/* Groups of ranks as text and as JSON. Documentation/reference/run.md defines the keys. */

#include "analysis/ranks/ranks.h"
#include "lib/text.h"
#include "profile/words.h"

#define RANKS_WIDTH	31
#define HOST_WIDTH	24

static const char *const time_keys[NR_RANK_TIMES] = { "file_ns", "cpu_ns", "elapsed_ns" };
static const char *const oddness_words[] = { [RANK_OUTLIER] = "outlier", [RANK_STRAGGLER] = "straggler" };

static uint32_t number_at(const struct list *ranks, size_t index)
{
	return ((const struct rank *)ranks->items[index])->number;
}

/* As in "0-3,7". To be freed. */
static char *numbers_text(const struct list *ranks)
{
	char *text = NULL;

	for (size_t first = 0, end = 0; first < ranks->length; first = end) {
		do
			end++;
		while (end < ranks->length && number_at(ranks, end) - number_at(ranks, end - 1) <= 1);
		say(&text, "%s%u", first ? "," : "", number_at(ranks, first));
		if (number_at(ranks, end - 1) != number_at(ranks, first))
			say(&text, "-%u", number_at(ranks, end - 1));
	}
	return text;
}

static uint64_t mean_of(const struct rank_group *group, enum metric metric)
{
	return whole_ns(group->mean.total[metric] + 0.5);
}

#define MEAN_TEXT(group, id)	count_words(mean_of(group, METRIC_##id)).text

static const struct layout_column group_columns[] = {
	FIGURE("size"), FIGURE("lead"), FIGURE("time"), FIGURE("reads"), FIGURE("rbyte"), FIGURE("write"),
	FIGURE("wbyte"), FIGURE("other"), INFERRED_MARK, { "RANKS", RANKS_WIDTH, LAYOUT_NAME }, {}
};

static void print_group(FILE *file, const struct rank_group *group)
{
	const struct layout table = { file, group_columns, 0 };
	char *numbers = numbers_text(&group->members);

	layout_row(&table, count_words(group->members.length).text, number_words(group->lead->number).text,
		   time_words(group->median_ns[RANK_FILE_NS]).text, MEAN_TEXT(group, READS),
		   MEAN_TEXT(group, READ_BYTES), MEAN_TEXT(group, WRITES), MEAN_TEXT(group, WRITE_BYTES),
		   MEAN_TEXT(group, OTHER_CALLS), "", numbers);
	free(numbers);
}

static void print_odd(FILE *file, const struct rank *rank)
{
	fprintf(file, "%s: rank %u, pid %u on ", oddness_words[rank->oddness], rank->number, rank->pid);
	print_name(file, rank->host, HOST_WIDTH);
	fputs("\n    ", file);
	print_name(file, rank->why, SIZE_MAX);
	putc('\n', file);
}

static void print_heading(FILE *file, const struct ranks *ranks)
{
	fprintf(file, "\n%s in %s%s.\n", plural_words(ranks->all.length, "rank", "ranks").text,
		plural_words(ranks->groups.length, "group", "groups").text,
		ranks->irregular ? " or more: the job is irregular, so none is called an outlier" : "");
	if (ranks->missing)
		fprintf(file, "Note: %s no recording here.\n",
			plural_words(ranks->missing, "rank has", "ranks have").text);
	if (ranks->repeated)
		fprintf(file, "Note: %s the number of another. Are these several jobs?\n",
			plural_words(ranks->repeated, "rank has", "ranks have").text);
	layout_headings(&(struct layout){ file, group_columns, 0 });
}

void ranks_print(FILE *file, const struct ranks *ranks, uint64_t top)
{
	if (ranks->all.length < 2)
		return;
	print_heading(file, ranks);
	for (size_t i = 0; i < min_u64(ranks->groups.length, top); i++)
		print_group(file, ranks->groups.items[i]);
	if (ranks->groups.length > top)
		fprintf(file, "and %s\n",
			plural_words(ranks->groups.length - top, "more group", "more groups").text);
	if (ranks->odd.length)
		putc('\n', file);
	for (size_t i = 0; i < min_u64(ranks->odd.length, top); i++)
		print_odd(file, ranks->odd.items[i]);
	if (ranks->odd.length > top)
		fprintf(file, "and %s\n",
			plural_words(ranks->odd.length - top, "more odd rank", "more odd ranks").text);
}

static void put_rank(struct jsonl *json, const char *key, const struct rank *rank)
{
	jsonl_open(json, key, '{');
	jsonl_number(json, "rank", rank->number);
	jsonl_text(json, "host", rank->host);
	jsonl_number(json, "pid", rank->pid);
	jsonl_text(json, "recording", rank->recording);
	if (rank->oddness) {
		jsonl_text(json, "kind", oddness_words[rank->oddness]);
		jsonl_text(json, "why", rank->why);
	}
	jsonl_close(json, '}');
}

static void put_group(struct jsonl *json, const struct rank_group *group)
{
	char *numbers = numbers_text(&group->members);

	jsonl_open(json, NULL, '{');
	jsonl_number(json, "size", group->members.length);
	jsonl_text(json, "ranks", numbers);
	put_rank(json, "lead", group->lead);
	for (enum metric metric = 0; metric < NR_METRICS; metric++)
		jsonl_number(json, metric_keys[metric], mean_of(group, metric));
	for (enum rank_time time = 0; time < NR_RANK_TIMES; time++)
		jsonl_number(json, time_keys[time], group->median_ns[time]);
	jsonl_close(json, '}');
	free(numbers);
}

void ranks_put(struct jsonl *json, const char *key, const struct ranks *ranks)
{
	const struct rank_group *group;
	const struct rank *rank;

	if (ranks->all.length < 2) {
		jsonl_null(json, key);
		return;
	}
	jsonl_open(json, key, '{');
	jsonl_number(json, "count", ranks->all.length);
	jsonl_number(json, "missing", ranks->missing);
	jsonl_number(json, "repeated", ranks->repeated);
	jsonl_bool(json, "irregular", ranks->irregular);
	jsonl_open(json, "groups", '[');
	list_for_each(group, &ranks->groups)
		put_group(json, group);
	jsonl_close(json, ']');
	jsonl_open(json, "odd", '[');
	list_for_each(rank, &ranks->odd)
		put_rank(json, NULL, rank);
	jsonl_close(json, ']');
	jsonl_close(json, '}');
}
