// SPDX-License-Identifier: GPL-2.0-only
#include "model/report.h"

/* An average over days would otherwise keep a row for every process that ever ran. */
#define MAX_EXITED_ROWS	50000
/* Rows beyond --top that may pile up before they are sorted out. */
#define MAX_SPARE_ROWS	8192

/* A row with what sorts it quickly. */
struct group {
	struct row row;
	uint64_t id;		/* its first key, if that is a number */
	uint64_t activity;
};

static void add_group(struct report *report, const struct row *row)
{
	const struct column *first = report->selection->view->keys[0];
	struct value key = column_value(first, row);
	struct group *group = must(malloc(sizeof(*group)));

	group->row = *row;
	group->id = key.present && first->type == COLUMN_ID ? key.number : UINT64_MAX;
	list_add(&report->rows, group);
}

/* Adds @row to the group that has its keys, or else starts one. */
static void merge_row(void *context, const struct row *row)
{
	struct report *report = context;
	const struct view *view = report->selection->view;
	struct row *sum, **slot;

	if (!map_count(&report->index))
		list_for_each(sum, &report->rows)
			*map_at(&report->index, view_key(view, sum)) = sum;
	slot = map_at(&report->index, view_key(view, row));
	if (*slot) {
		(*slot)->label = row->label;
		counts_add(&(*slot)->counts, &row->counts);
	} else {
		add_group(report, row);
		*slot = report->rows.items[report->rows.length - 1];
	}
}

/* A mount has no system calls, and io_uring makes file calls without them. */
static uint64_t activity(const struct counts *counts)
{
	uint64_t calls = max_u64(counts_sum(counts, FILE_CALLS), counts->of[IXSTAT_SYSCL]);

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
		order = compare_numbers(b->activity, a->activity);
	return order ?: compare_numbers(a->id, b->id) ?: view_compare(selection->view, &a->row, &b->row);
}

size_t report_sort(struct report *report)
{
	size_t top = report->selection->top, length = report->rows.length;
	struct group *group;

	list_for_each(group, &report->rows)
		group->activity = activity(&group->row.counts);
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
		free(group);
	}
	report->rows.length = kept;
	map_free(&report->index);
	if (others.counts.measured)
		merge_row(report, &others);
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
		       const struct account *account, const struct ledger_entry *entry)
{
	for (int wait = 0; wait < NR_WAITS; wait++)
		if ((report->selection->counters & BIT(WAIT_COUNTER(wait))) &&
		    ledger_waited(ledger, account, entry, wait))
			return true;
	return false;
}

static bool belongs(const struct report *report, const struct ledger *ledger,
		    const struct account *account, const struct ledger_entry *entry)
{
	const struct label *label = &entry->row.label;

	/* This row rises when old rows are dropped, but those counts are not of this interval. */
	if (is_inherited(label) && report->period != PERIOD_SINCE_LOAD)
		return false;
	return account->risen || has_waited(report, ledger, account, entry) ||
	       (ledger_lists(ledger, account) && shown_when_idle(report, label));
}

/* Returns false if the row does not belong, or is filtered out. */
static NOINLINE bool fill_row(struct row *row, const struct report *report,
			      const struct ledger *ledger, const struct account *account)
{
	struct ledger_entry room;
	const struct ledger_entry *entry = account_entry(account, &room);

	if (!belongs(report, ledger, account, entry))
		return false;
	row->label = entry->row.label;
	names_fill(&ledger->names, &row->label);
	if (!selection_takes(report->selection, &row->label))
		return false;
	row->counts = entry->rise;
	for (int wait = 0; wait < NR_WAITS; wait++)
		row->counts.of[WAIT_COUNTER(wait)] = ledger_waited(ledger, account, entry, wait);
	return true;
}

void report_visit(const struct report *report, const struct ledger *ledger,
		  void (*visit)(void *context, const struct row *row), void *context)
{
	const struct selection *selection = report->selection;
	bool idle_too = selection->idle_too || selection->view->kind == IXSTAT_KIND_CPU;
	bool visit_all = idle_too || (selection->counters & WAIT_COUNTERS);
	const struct account *account;
	struct row row;

	list_for_each(account, visit_all ? &ledger->accounts : &ledger->risen)
		if (account->kind == selection->view->kind &&
		    (idle_too || account->risen || ledger_may_have_waited(ledger, account)) &&
		    fill_row(&row, report, ledger, account))
			visit(context, &row);
}

static void append_row(void *context, const struct row *row)
{
	struct report *report = context;
	struct list *rows = &report->rows;
	size_t top = report->top_only ? report->selection->top : 0;

	add_group(report, row);
	if (!top || rows->length / 2 < top || rows->length < MAX_SPARE_ROWS)
		return;
	report_sort(report);
	while (rows->length > top)
		free(rows->items[--rows->length]);
}

void report_add(struct report *report, const struct ledger *ledger)
{
	/* Rows with a serial need no grouping, and indexing them would be a tenth of the work. */
	bool distinct = !report->rows.length && report->period != PERIOD_AVERAGE &&
			!strcmp(report->selection->view->key, "serial");

	report_visit(report, ledger, distinct ? append_row : merge_row, report);
	if (report->period == PERIOD_AVERAGE &&
	    report->rows.length > report->fold_above + MAX_EXITED_ROWS)
		fold_exited(report);
}

void report_mark(const struct report *report)
{
	const struct row *row;

	list_for_each(row, &report->rows)
		label_mark(&row->label);
}

void report_free(struct report *report)
{
	map_free(&report->index);
	list_free(&report->rows);
}
