// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "model/report.h"

/* An average over days would otherwise keep a row for every process that ever ran. */
#define MAX_EXITED_ROWS	50000

/* tsearch() passes no context to its comparison, so each row brings its own. */
struct group {
	struct row row;
	const struct view *view;
	uint64_t business;	/* while sorting */
};

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return view_compare(a->view, &a->row, &b->row);
}

/* Returns the counts of the label's group, to add to. */
static struct counts *counts_for(struct report *report, const struct label *label)
{
	struct group *group = must(calloc(1, sizeof(*group))), *found;

	group->row.label = *label;
	group->view = report->selection->view;
	found = *(struct group **)must(tsearch(group, &report->index, compare_groups));
	if (found == group) {
		list_add(&report->rows, group);
	} else {
		found->row.label = *label;
		free(group);
	}
	return &found->row.counts;
}

/* A mount has no system calls, and io_uring makes file calls without them. */
static uint64_t business(const struct counts *counts)
{
	uint64_t calls = counts_sum(counts, FILE_CALLS);

	if (calls < counts->of[IXSTAT_SYSCL])
		calls = counts->of[IXSTAT_SYSCL];
	return calls + counts->of[IXSTAT_CSW] + counts->of[IXSTAT_XCAL];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct group *a = *(void *const *)left, *b = *(void *const *)right;
	const struct selection *selection = context;
	int order = 0;

	if (selection->sort)
		order = column_compare(selection->sort, &a->row, &b->row);
	if (!order && selection->view->kind != IXSTAT_KIND_CPU)
		order = compare_numbers(b->business, a->business);
	return order ?: compare_groups(a, b);
}

size_t report_sort(struct report *report)
{
	size_t top = report->selection->top, length = report->rows.length;
	struct group *group;

	list_for_each(group, &report->rows)
		group->business = business(&group->row.counts);
	if (length)
		qsort_r(report->rows.items, length, sizeof(void *), compare_rows,
			(void *)report->selection);
	return top && top < length ? top : length;
}

/* Sums the exited rows that sort last into one. */
static void fold_exited(struct report *report)
{
	struct row others = {
		.label = { .tid = NO_ID, .pid = NO_ID, .uid = NO_ID, .comm = OTHER, .path = OTHER,
			   .job = OTHER, .mount = OTHER },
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
		counts_add(counts_for(report, &others.label), &others.counts);
	report->fold_above = kept;
}

/* Like mpstat, show a CPU even when it does nothing. */
static bool shown_when_idle(const struct report *report, const struct label *label)
{
	if (label->kind == IXSTAT_KIND_CPU)
		return label->online;
	return report->selection->idle_too &&
	       (!label->exited || report->period == PERIOD_SINCE_LOAD);
}

static bool has_waited(const struct report *report, const struct ledger *ledger,
		       const struct account *account)
{
	for (int wait = 0; wait < NR_WAITS; wait++)
		if ((report->selection->counters & BIT(WAIT_COUNTER(wait))) &&
		    ledger_waited(ledger, account, wait))
			return true;
	return false;
}

static bool belongs(const struct report *report, const struct ledger *ledger,
		    const struct account *account)
{
	const struct label *label = &account->row.label;

	if (label->kind != report->selection->view->kind)
		return false;
	/* It rises when old rows are dropped, by counts that are long past. */
	if (is_remainder(label) && label->exited && report->period != PERIOD_SINCE_LOAD)
		return false;
	return account->risen || has_waited(report, ledger, account) ||
	       (ledger_lists(ledger, account) && shown_when_idle(report, label));
}

static void add_account(struct report *report, const struct ledger *ledger,
			const struct account *account)
{
	struct label label = account->row.label;
	struct counts *sum;

	names_fill(&ledger->names, &label);
	if (!selection_takes(report->selection, &label))
		return;
	sum = counts_for(report, &label);
	counts_add(sum, &account->rise);
	for (int wait = 0; wait < NR_WAITS; wait++)
		sum->of[WAIT_COUNTER(wait)] += ledger_waited(ledger, account, wait);
}

void report_add(struct report *report, const struct ledger *ledger)
{
	const struct selection *selection = report->selection;
	bool visit_all = selection->idle_too || selection->view->kind == IXSTAT_KIND_CPU ||
			 (selection->counters & WAIT_COUNTERS);
	const struct account *account;

	list_for_each(account, visit_all ? &ledger->accounts : &ledger->risen)
		if (belongs(report, ledger, account))
			add_account(report, ledger, account);
	if (report->period == PERIOD_AVERAGE &&
	    report->rows.length > report->fold_above + MAX_EXITED_ROWS)
		fold_exited(report);
}

void report_free(struct report *report)
{
	tdestroy(report->index, free);
	free(report->rows.items);
	report->index = NULL;
	report->rows = (struct list){};
}
