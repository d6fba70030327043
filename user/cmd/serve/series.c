// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/serve/clients.h"
#include "cmd/serve/metrics.h"
#include "lib/text.h"

/* A user may hold this many times the room that is still free: three quarters, when alone. */
#define SHARE_RATIO		3
/* For each user. */
#define MAX_PRIVATE_MOUNTS	128ULL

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

static uint64_t *used_by(struct series_quota *quota, uint32_t uid)
{
	return *map_at(&quota->shares, subuid_owner(uid));
}

static bool has_room(const struct series_table *table, struct claim claim)
{
	struct series_quota *quota = table->quota;
	const uint64_t *used = used_by(quota, claim.uid);
	bool favoured = claim.priority == SERIES_FAVOURED;
	uint64_t cap = favoured ? quota->cap : quota->cap - quota->cap / 8;
	uint64_t held = favoured ? used[SERIES_FAVOURED] : used[SERIES_ORDINARY] + used[SERIES_PRIVATE];
	uint64_t after = quota->used + table->nr_metrics;

	if (claim.priority == SERIES_PRIVATE && used[SERIES_PRIVATE] >= MAX_PRIVATE_MOUNTS * table->nr_metrics)
		return false;
	return claim.priority == SERIES_RESERVED ||
	       (after <= cap && held + table->nr_metrics <= SHARE_RATIO * (cap - after));
}

static void charge(const struct series_table *table, struct claim claim, int64_t count)
{
	if (claim.priority == SERIES_RESERVED)
		return;
	table->quota->used += count;
	used_by(table->quota, claim.uid)[claim.priority] += count;
}

static struct series *add(struct series_table *table, const struct labels *labels, struct claim claim)
{
	struct series *series = map_at(&table->by_labels, labels->text);

	series->labels = map_key(&table->by_labels, series);
	series->length = labels->length;
	series->claim = claim;
	charge(table, claim, table->nr_metrics);
	return series;
}

struct series *series_use(struct series_table *table, const struct labels *labels,
			  struct claim claim)
{
	struct series *series = map_find(&table->by_labels, labels->text);

	if (!series && !has_room(table, claim)) {
		table->quota->refusals++;
		return NULL;
	}
	series = series ?: add(table, labels, claim);
	/* Two uids can have the same user name, and then neither may see the series. */
	series->claim.own &= claim.own && claim.uid == series->claim.uid;
	series->references++;
	series->final_ns = 0;
	return series;
}

void series_expire(struct series_table *table, uint64_t now_ns, uint64_t linger_ns)
{
	struct series *series;

	map_for_each(series, &table->by_labels) {
		if (series->final_ns && now_ns - series->final_ns >= linger_ns) {
			charge(table, series->claim, -(int64_t)table->nr_metrics);
			map_remove(&table->by_labels, series);
		} else if (!series->references && !series->final_ns) {
			series->final_ns = now_ns;
		}
	}
}
