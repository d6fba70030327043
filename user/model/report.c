// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "model/report.h"

/* An average over days would otherwise keep a row for every process that ever ran. */
#define MAX_EXITED_ROWS	50000

/* tsearch() passes no context to its comparison, so each row brings its own. */
struct group {
	struct row row;
	const struct column *key;
};

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return column_compare(a->key, &a->row, &b->row);
}

static bool among(const struct list *ranges, uint32_t id)
{
	const struct range *range;

	list_for_each(range, ranges)
		if (id >= range->first && id <= range->last)
			return true;
	return !ranges->length;
}

static bool selected(const struct selection *selection, const struct label *label)
{
	return label->kind == selection->view->kind && among(&selection->cpus, label->cpu) &&
	       among(&selection->pids, label->pid) && among(&selection->uids, label->uid) &&
	       (!selection->comm || !regexec(selection->comm, label->comm, 0, NULL, 0));
}

static void add(struct report *report, const struct column *key, const struct label *label,
		const struct counts *counts)
{
	struct group *group = must(malloc(sizeof(*group))), *found;

	group->row.label = *label;
	group->key = key;
	found = *(struct group **)must(tsearch(group, &report->index, compare_groups));
	if (found == group) {
		group->row.counts = *counts;
		list_add(&report->rows, group);
	} else {
		found->row.label = *label;
		counts_add(&found->row.counts, counts);
		free(group);
	}
}

static uint64_t business(const struct row *row)
{
	return row->counts.of[IXSTAT_CSW] + row->counts.of[IXSTAT_XCAL] +
	       row->counts.of[IXSTAT_SYSCL];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct group *a = *(void *const *)left, *b = *(void *const *)right;
	const struct selection *selection = context;
	int order = 0;

	if (selection->sort)
		order = column_compare(selection->sort, &a->row, &b->row);
	if (!order && selection->view->kind != IXSTAT_KIND_CPU)
		order = compare_numbers(business(&b->row), business(&a->row));
	return order ?: compare_groups(a, b);
}

size_t report_sort(struct report *report)
{
	size_t top = report->selection->top, length = report->rows.length;

	if (length)
		qsort_r(report->rows.items, length, sizeof(void *), compare_rows,
			(void *)report->selection);
	return top && top < length ? top : length;
}

/* Sums the exited rows that sort last into one. */
static void fold_exited(struct report *report, const struct column *key)
{
	struct row others = {
		.label = { .tid = NO_ID, .pid = NO_ID, .uid = NO_ID, .comm = "(other)" },
	};
	size_t kept = 0, exited = 0;
	struct group *group;

	report_sort(report);
	list_for_each(group, &report->rows) {
		if (!group->row.label.exited || ++exited <= MAX_EXITED_ROWS / 2) {
			report->rows.items[kept++] = group;
			continue;
		}
		counts_add(&others.counts, &group->row.counts);
		tdelete(group, &report->index, compare_groups);
		free(group);
	}
	report->rows.length = kept;
	if (others.counts.measured)
		add(report, key, &others.label, &others.counts);
	report->fold_above = kept;
}

/* Like mpstat, show a CPU even when it does nothing. */
static bool shown_when_idle(const struct report *report, const struct label *label)
{
	if (label->kind == IXSTAT_KIND_CPU)
		return label->online;
	return !label->exited || report->period == PERIOD_SINCE_LOAD;
}

void report_add(struct report *report, const struct ledger *ledger)
{
	const struct selection *selection = report->selection;
	const struct column *key = column_find(selection->view->key);
	bool idle_too = selection->idle_too || selection->view->kind == IXSTAT_KIND_CPU;
	const struct account *account;

	list_for_each(account, idle_too ? &ledger->accounts : &ledger->risen) {
		const struct label *label = &account->row.label;
		bool listed = account->seen_ns >= ledger->whole.time_ns;

		if ((account->risen || (listed && shown_when_idle(report, label))) &&
		    selected(selection, label))
			add(report, key, label, &account->rise);
	}
	if (report->period == PERIOD_AVERAGE &&
	    report->rows.length > report->fold_above + MAX_EXITED_ROWS)
		fold_exited(report, key);
}

void report_free(struct report *report)
{
	tdestroy(report->index, free);
	free(report->rows.items);
	report->index = NULL;
	report->rows = (struct list){};
}
