// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "serve/series.h"
#include "text.h"

void labels_add(struct labels *labels, const char *name, const char *value)
{
	char cut[MAX_LABEL_BYTES + 1], clean[ESCAPED_SIZE(MAX_LABEL_BYTES)];
	char *at = labels->text + labels->length;

	*(char *)mempcpy(cut, value, strnlen(value, MAX_LABEL_BYTES)) = '\0';
	escape(clean, cut, TEXT_CSV, SIZE_MAX);
	if (labels->length)
		*at++ = ',';
	at = stpcpy(stpcpy(at, name), "=\"");
	for (const char *byte = clean; *byte; *at++ = *byte++)
		if (*byte == '"' || *byte == '\\')
			*at++ = '\\';
	labels->length = stpcpy(at, "\"") - labels->text;
}

/* Both start with their text. */
static int compare_series(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool has_room(const struct series_table *table, enum series_rank rank)
{
	const struct series_room *room = table->room;
	uint64_t cap = rank == SERIES_FAVOURED ? room->cap : room->cap - room->cap / 8;

	return rank == SERIES_VITAL || room->used + table->nr_metrics <= cap;
}

static struct series *add(struct series_table *table, const struct labels *labels)
{
	size_t size = sizeof(struct series) + table->nr_metrics * sizeof(uint64_t);
	struct series *series = must(calloc(1, size + labels->length + 1));

	series->labels = memcpy((char *)series + size, labels->text, labels->length);
	series->length = labels->length;
	must(tsearch(series, &table->index, compare_series));
	list_add(&table->all, series);
	table->room->used += table->nr_metrics;
	return series;
}

struct series *series_use(struct series_table *table, const struct labels *labels,
			  enum series_rank rank)
{
	const char *key = labels->text;
	struct series **slot = tfind(&key, &table->index, compare_series), *series;

	if (!slot && !has_room(table, rank)) {
		table->room->refusals++;
		return NULL;
	}
	series = slot ? *slot : add(table, labels);
	series->users++;
	series->final_ns = 0;
	return series;
}

void series_expire(struct series_table *table, uint64_t now_ns, uint64_t linger_ns)
{
	struct series *series;
	size_t kept = 0;

	list_for_each(series, &table->all) {
		if (series->final_ns && now_ns - series->final_ns >= linger_ns) {
			tdelete(series, &table->index, compare_series);
			free(series);
			table->room->used -= table->nr_metrics;
			continue;
		}
		if (!series->users && !series->final_ns)
			series->final_ns = now_ns;
		table->all.items[kept++] = series;
	}
	table->all.length = kept;
}

void series_free(struct series_table *table)
{
	tdestroy(table->index, keep);
	list_free(&table->all);
}
