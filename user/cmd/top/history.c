// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "cmd/top/history.h"

struct past_row {
	struct label label;
	float rates[IXSTAT_NR_COUNTERS];
};

static void sample_free(struct sample *sample)
{
	free(sample->rows);
	*sample = (struct sample){};
}

static void sample_fill(struct sample *sample, const struct ledger *ledger,
			const struct list *accounts)
{
	float per_second = (float)NS_PER_SECOND / (float)(ledger->meta.time_ns - ledger->settled_ns);
	const struct account *account;
	struct ledger_entry room;

	sample->rows = must(calloc(accounts->length ?: 1, sizeof(*sample->rows)));
	list_for_each(account, accounts) {
		struct past_row *row = &sample->rows[sample->length++];
		const struct ledger_entry *entry = account_entry(account, &room);

		row->label = entry->row.label;
		names_fill(&ledger->names, &row->label);
		for (int i = 0; i < IXSTAT_NR_COUNTERS; i++)
			row->rates[i] = (float)entry->rise.of[i] * per_second;
		for (int wait = 0; wait < NR_WAITS; wait++)
			row->rates[WAIT_COUNTER(wait)] =
				(float)ledger_waited(ledger, account, entry, wait) * per_second;
	}
}

static void add_kind(struct sample *samples, const struct ledger *ledger, enum ixstat_kind kind,
		     bool sleepers)
{
	const struct account *account;
	struct list active = {};
	size_t total;

	/* A wait that ends brings a context switch, so its row has risen. */
	list_for_each(account, sleepers ? &ledger->accounts : &ledger->risen)
		if (account->key.kind == kind && (account->risen || account->waiting))
			list_add(&active, (void *)account);

	sample_free(&samples[HISTORY_LENGTH - 1]);
	memmove(samples + 1, samples, (HISTORY_LENGTH - 1) * sizeof(*samples));
	samples[0] = (struct sample){ .has_sleepers = sleepers };
	total = active.length;
	for (int age = 1; age < HISTORY_LENGTH; age++) {
		total += samples[age].length;
		if (total > HISTORY_ROWS)
			sample_free(&samples[age]);
	}
	if (active.length <= HISTORY_ROWS)
		sample_fill(samples, ledger, &active);
	free(active.items);
}

void history_add(struct history *history, const struct ledger *ledger,
		 const struct selection *shown)
{
	for (enum ixstat_kind kind = 0; kind < IXSTAT_NR_KINDS; kind++)
		add_kind(history->of[kind], ledger, kind,
			 kind == shown->view->kind && (shown->counters & WAIT_COUNTERS));
}

static float rate_of(const struct past_row *row, uint64_t counters)
{
	float sum = 0;

	for (; counters; counters &= counters - 1)
		sum += row->rates[__builtin_ctzll(counters)];
	return sum;
}

static int compare_trends(const void *left, const void *right, void *view)
{
	const struct trend *a = *(void *const *)left, *b = *(void *const *)right;

	return view_compare(view, a->row, b->row);
}

/* bsearch() passes no context to its comparison. */
static struct trend *find_trend(const struct list *sorted, const struct view *view,
				const struct label *label)
{
	size_t low = 0, high = sorted->length;
	struct row wanted;

	wanted.label = *label;
	while (low < high) {
		size_t middle = (low + high) / 2;
		struct trend *trend = sorted->items[middle];
		int order = view_compare(view, &wanted, trend->row);

		if (!order)
			return trend;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}

void history_trends(const struct history *history, const struct selection *selection,
		    const struct column *column, struct trend *trends, size_t length)
{
	const struct view *view = selection->view;
	struct list sorted = {};

	if (!length)
		return;
	for (size_t i = 0; i < length; i++)
		list_add(&sorted, &trends[i]);
	qsort_r(sorted.items, length, sizeof(void *), compare_trends, (void *)view);

	for (int age = 0; age < HISTORY_LENGTH; age++) {
		const struct sample *sample = &history->of[view->kind][age];

		if ((column->counters & WAIT_COUNTERS) && !sample->has_sleepers)
			continue;
		for (size_t i = 0; i < sample->length; i++) {
			const struct past_row *row = &sample->rows[i];
			float rate = rate_of(row, column->counters);
			struct trend *trend = rate ? find_trend(&sorted, view, &row->label) : NULL;

			if (trend && selection_takes(selection, &row->label))
				trend->rates[age] += rate;
		}
	}
	free(sorted.items);
}

void history_mark(const struct history *history)
{
	for (int kind = 0; kind < IXSTAT_NR_KINDS; kind++)
		for (int age = 0; age < HISTORY_LENGTH; age++)
			for (size_t i = 0; i < history->of[kind][age].length; i++)
				label_mark(&history->of[kind][age].rows[i].label);
}

void history_forget(struct history *history, enum ixstat_kind kind)
{
	for (int age = 0; age < HISTORY_LENGTH; age++)
		sample_free(&history->of[kind][age]);
}

void history_free(struct history *history)
{
	for (enum ixstat_kind kind = 0; kind < IXSTAT_NR_KINDS; kind++)
		history_forget(history, kind);
}
