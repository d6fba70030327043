// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "cmd/serve/series.h"
#include "lib/text.h"

/* A user may hold this many times the room that is still free: three quarters, when alone. */
#define SHARE_RATIO		3
/* Series of one user, which is about 128 mounts. */
#define MAX_PRIVATE_SERIES	2000

struct share {
	uint32_t uid;
	uint64_t used[NR_SERIES_RANKS];
};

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

static uint64_t *used_by(struct series_room *room, uint32_t uid)
{
	struct share **slot = must(tsearch(&uid, &room->shares, compare_leading_ids));

	if ((void *)*slot == &uid)
		*slot = memdup(&(struct share){ .uid = uid }, sizeof(**slot));
	return (*slot)->used;
}

static bool has_room(const struct series_table *table, struct claim claim)
{
	struct series_room *room = table->room;
	const uint64_t *used = used_by(room, claim.uid);
	bool favoured = claim.rank == SERIES_FAVOURED;
	uint64_t cap = favoured ? room->cap : room->cap - room->cap / 8;
	uint64_t held = favoured ? used[SERIES_FAVOURED] : used[SERIES_ORDINARY] + used[SERIES_PRIVATE];
	uint64_t after = room->used + table->nr_metrics;

	if (claim.rank == SERIES_PRIVATE && used[SERIES_PRIVATE] >= MAX_PRIVATE_SERIES)
		return false;
	return claim.rank == SERIES_VITAL ||
	       (after <= cap && held + table->nr_metrics <= SHARE_RATIO * (cap - after));
}

static struct series *add(struct series_table *table, const struct labels *labels, struct claim claim)
{
	size_t size = sizeof(struct series) + table->nr_metrics * sizeof(uint64_t);
	struct series *series = must(calloc(1, size + labels->length + 1));

	series->labels = memcpy((char *)series + size, labels->text, labels->length);
	series->length = labels->length;
	series->claim = claim;
	must(tsearch(series, &table->index, compare_series));
	list_add(&table->all, series);
	table->room->used += table->nr_metrics;
	used_by(table->room, claim.uid)[claim.rank] += table->nr_metrics;
	return series;
}

struct series *series_use(struct series_table *table, const struct labels *labels,
			  struct claim claim)
{
	const char *key = labels->text;
	struct series **slot = tfind(&key, &table->index, compare_series), *series;

	if (!slot && !has_room(table, claim)) {
		table->room->refusals++;
		return NULL;
	}
	series = slot ? *slot : add(table, labels, claim);
	/* Two users can have one name. */
	series->claim.own &= claim.own && claim.uid == series->claim.uid;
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
			used_by(table->room, series->claim.uid)[series->claim.rank] -= table->nr_metrics;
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

void series_room_free(struct series_room *room)
{
	tdestroy(room->shares, free);
}
