// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "cmd/serve/page.h"
#include "lib/text.h"
#include "release.h"

#define NAME_SIZE	64
#define VALUE_SIZE	(NUMBER_SIZE + 16)
/* The last of the exporter's own metrics tell what other users do. */
#define NR_TRUSTED_METRICS	4

/* The metric that is being written. */
struct page {
	struct buffer buffer;
	char name[NAME_SIZE];
	size_t length;
	bool in_seconds;	/* and so its values are given in ns */
};

/* Its name says its type and its unit. */
static void begin(struct page *page, const char *name, const char *help)
{
	size_t room = (size_t)4 * NAME_SIZE + strlen(help);

	page->length = snprintf(page->name, NAME_SIZE, "ixstat_%s", name);
	page->in_seconds = strstr(name, "_seconds");
	page->buffer.size += snprintf((char *)buffer_room(&page->buffer, room), room,
				      "# HELP %s %s\n# TYPE %s %s\n", page->name, help, page->name,
				      strstr(name, "_total") ? "counter" : "gauge");
}

static char *put_seconds(char *at, uint64_t ns)
{
	at += format_number(at, ns / NS_PER_SECOND);
	if (ns % NS_PER_SECOND) {
		/* The leading 1 keeps the zeros, and makes way for the point. */
		format_number(at, NS_PER_SECOND + ns % NS_PER_SECOND);
		*at = '.';
		at += strlen(at);
	}
	return at;
}

/* printf() would be most of the cost of a scrape. */
static void put(struct page *page, const char *labels, size_t length, uint64_t value)
{
	char *start = (char *)buffer_room(&page->buffer, page->length + length + VALUE_SIZE);
	char *at = mempcpy(start, page->name, page->length);

	if (length) {
		*at++ = '{';
		at = mempcpy(at, labels, length);
		*at++ = '}';
	}
	*at++ = ' ';
	at = page->in_seconds ? put_seconds(at, value) : at + format_number(at, value);
	*at++ = '\n';
	page->buffer.size += at - start;
}

static struct list series_for(const struct series_table *table, uint32_t uid)
{
	struct list shown = {};
	struct series *series;

	list_for_each(series, &table->all)
		if (uid == EVERYONE || (series->claim.own && series->claim.uid == uid))
			list_add(&shown, series);
	return shown;
}

static void put_counter(struct page *page, const struct counter_table *table,
			const struct list *shown, size_t index)
{
	const struct column *column = table->columns.items[index];
	bool is_time = column->unit == IXSTAT_UNIT_NS;
	int stem = (int)(strlen(column->key) - (is_time ? strlen("_ns") : 0));
	const struct series *series;
	char name[NAME_SIZE / 2];

	if (!(column->counters & table->measured))
		return;
	snprintf(name, sizeof(name), "%.*s%s_total", stem, column->key, is_time ? "_seconds" : "");
	begin(page, name, column->description);
	list_for_each(series, shown)
		put(page, series->labels, series->length, series->of[index]);
}

static void put_counters(struct page *page, const struct counter_table *table, uint32_t uid)
{
	struct list shown = series_for(&table->series, uid);

	for (size_t i = 0; shown.length && i < table->columns.length; i++)
		put_counter(page, table, &shown, i);
	free(shown.items);
}

static void put_breaches(struct page *page, const struct series_table *table, uint32_t uid)
{
	struct list shown = series_for(table, uid);
	const struct series *series;

	if (!shown.length)
		return;
	begin(page, "limit_breaches_total", "breaches of a limit, with the worst process's command");
	list_for_each(series, &shown)
		put(page, series->labels, series->length, series->of[0]);
	begin(page, "limit_breached", "how many of those are still going on");
	list_for_each(series, &shown)
		put(page, series->labels, series->length, series->users);
	free(shown.items);
}

static void put_own(struct page *page, const struct metrics *metrics, uint32_t uid)
{
	const struct {
		const char *name, *help;
		uint64_t value;
		const char *labels;
	} own[] = {
		{ "build_info", "the exporter's release", 1, "version=\"" IXSTAT_RELEASE "\"" },
		{ "start_time_seconds", "when the exporter started, since 1970", metrics->start_ns, "" },
		{ "up", "1 if the module is loaded", metrics->up, "" },
		{ "module_reloads_total", "times that it was loaded anew", metrics->reloads, "" },
		{ "small_bytes", "a read or write of fewer bytes is small",
		  metrics->latest.small_bytes, "" },
		{ "untracked_tasks_total", "tasks that it refused a row", metrics->untracked, "" },
		{ "overflows_total", "times that it put counts in a coarser row for want of room",
		  metrics->overflowed, "" },
		{ "evicted_rows_total", "rows that it dropped early for their room", metrics->evicted, "" },
		{ "limits", "limits in force", metrics->nr_limits, "" },
		{ "config_refused", "1 if the settings were refused when they were last read",
		  metrics->config_refused, "" },
		{ "max_series", "the cap on series", metrics->room.cap, "" },

		{ "series", "series that have been given room", metrics->room.used, "" },
		{ "series_refusals_total", "times that counts went to a coarser series for want of room",
		  metrics->room.refusals, "" },
		{ "log_waiting_lines", "lines of the log of breaches that are not written yet",
		  metrics->log.waiting, "" },
		{ "log_dropped_lines_total", "lines of it that were dropped, as too many were waiting",
		  metrics->log.dropped, "" },
	};

	_Static_assert(ARRAY_SIZE(own) == NR_OWN_METRICS, "each needs its room");
	for (size_t i = 0; i < ARRAY_SIZE(own) - (uid == EVERYONE ? 0 : NR_TRUSTED_METRICS); i++) {
		begin(page, own[i].name, own[i].help);
		put(page, own[i].labels, strlen(own[i].labels), own[i].value);
	}
}

struct buffer page_make(struct metrics *metrics, uint32_t uid, uint64_t now_ns)
{
	struct page page = {};

	if (uid == EVERYONE) {
		series_expire(&metrics->by_job.series, now_ns, metrics->linger_ns);
		series_expire(&metrics->by_mount.series, now_ns, metrics->linger_ns);
		series_expire(&metrics->breaches, now_ns, metrics->linger_ns);
	}
	put_own(&page, metrics, uid);
	put_breaches(&page, &metrics->breaches, uid);
	put_counters(&page, &metrics->by_job, uid);
	put_counters(&page, &metrics->by_mount, uid);
	return page.buffer;
}
