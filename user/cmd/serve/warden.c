// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "cmd/serve/warden.h"
#include "model/report.h"
#include "output/jsonl.h"

/* A job that hovers around a limit is in one breach, until it has kept under for this long. */
#define CALM_NS		(5 * NS_PER_SECOND)
/* Twenty steps may take a little less than twenty seconds. */
#define JITTER_NS	(WARDEN_STEP_NS / 10)

/* A job's time over a limit, which is a breach once it has lasted. */
struct spell {
	const struct limit *limit;
	struct label whose;	/* job and owner; and mount, if the limit goes by mount */
	bool over;		/* in this interval */
	uint64_t count, over_ns, calm_ns;
	double peak_rate;

	struct series *series;	/* NULL until it is a breach */
	struct label where, worst;
};

enum { JOBS, MOUNTS, NR_VIEWS };

/* One interval. A view is made when it is first wanted. */
struct round {
	const struct ledger *ledger;
	uint64_t interval_ns;
	uint64_t counters;	/* that any limit is about */
	struct selection selections[NR_VIEWS];
	struct report reports[NR_VIEWS];
};

static const struct list *rows_of(struct round *round, int view)
{
	static const char *const names[NR_VIEWS] = { "job,user", "job,user,mount" };
	struct selection *selection = &round->selections[view];
	struct report *report = &round->reports[view];

	if (!report->selection) {
		*selection = (struct selection){ view_find(names[view]), .counters = round->counters };
		*report = (struct report){ .selection = selection, .period = PERIOD_INTERVAL };
		report_add(report, round->ledger);
	}
	return &report->rows;
}

/* @reason is why it has ended, or NULL if it has just begun. */
static void tell(const struct warden *warden, const struct spell *spell, const char *reason)
{
	struct jsonl json = { .file = warden->log };
	struct moment now = moment_now();
	char time[MOMENT_SIZE];

	format_timestamp(time, &now);
	jsonl_open(&json, NULL, '{');
	jsonl_text(&json, "event", reason ? "end" : "breach");
	jsonl_text(&json, "host", now.host);
	jsonl_text(&json, "time", time);
	jsonl_text(&json, "limit", spell->limit->name);
	jsonl_text(&json, "rule", spell->limit->text);
	jsonl_text(&json, "job", spell->whose.job);
	jsonl_number(&json, "uid", spell->whose.uid);
	jsonl_text(&json, "user", user_of(&spell->whose));
	jsonl_text(&json, "mount", spell->where.mount);
	jsonl_text(&json, "source", spell->where.source);
	jsonl_known(&json, "pid", spell->worst.pid && spell->worst.pid != NO_ID, spell->worst.pid);
	jsonl_text(&json, "comm", *spell->worst.comm ? spell->worst.comm : NULL);
	jsonl_number(&json, "count", spell->count);
	jsonl_number(&json, "over_ns", spell->over_ns);
	jsonl_number(&json, "peak_rate", (uint64_t)(spell->peak_rate + 0.5));
	jsonl_text(&json, "reason", reason);
	jsonl_end(&json);
	fflush(warden->log);
}

struct search {
	const struct spell *spell;
	struct label found;
	uint64_t most;
};

static void consider(void *context, const struct row *row)
{
	struct search *search = context;
	const struct spell *spell = search->spell;

	if (row->label.job == spell->whose.job && row->label.uid == spell->whose.uid &&
	    limit_count(spell->limit, &row->counts) > search->most) {
		search->most = limit_count(spell->limit, &row->counts);
		search->found = row->label;
	}
}

/* Of this job's rows, the one with most of what the limit counts. All zeros if none has any. */
static struct label busiest_mount(const struct spell *spell, struct round *round)
{
	const struct list *rows = rows_of(round, MOUNTS);
	struct search search = { .spell = spell };
	const struct row *row;

	list_for_each(row, rows)
		consider(&search, row);
	return search.found;
}

/* Likewise. There may be too many for a report to hold. */
static struct label busiest_process(const struct spell *spell, const struct round *round)
{
	struct selection selection = { view_find("process"), .counters = round->counters };
	struct report report = { .selection = &selection, .period = PERIOD_INTERVAL };
	struct search search = { .spell = spell };

	report_visit(&report, round->ledger, consider, &search);
	return search.found;
}

static void begin_breach(struct warden *warden, struct spell *spell, struct round *round)
{
	spell->worst = busiest_process(spell, round);
	spell->where = spell->whose.mount ? spell->whose : busiest_mount(spell, round);
	if (!spell->where.job)
		spell->where = spell->whose;
	spell->series = metrics_breach(warden->metrics, spell->limit->name, &spell->where,
				       spell->worst.comm);
	tell(warden, spell, NULL);
}

/* Names are interned. */
static int compare_spells(const void *left, const void *right)
{
	const struct spell *a = left, *b = right;

	return compare_numbers((uintptr_t)a->whose.job, (uintptr_t)b->whose.job) ?:
	       compare_numbers(a->whose.uid, b->whose.uid) ?:
	       strcmp(a->whose.mount ?: "", b->whose.mount ?: "") ?:
	       compare_numbers(a->whose.mntns, b->whose.mntns) ?: strcmp(a->limit->name, b->limit->name);
}

static struct spell *spell_for(struct warden *warden, const struct limit *limit,
			       const struct label *whose)
{
	struct spell key = { limit, .whose = *whose };
	struct spell **slot = must(tsearch(&key, &warden->index, compare_spells));

	if (*slot == &key) {
		*slot = memdup(&key, sizeof(key));
		list_add(&warden->spells, *slot);
	}
	return *slot;
}

/* The caller takes it off the list. */
static void end_spell(struct warden *warden, struct spell *spell, const char *reason)
{
	if (spell->series) {
		spell->series->users--;
		tell(warden, spell, reason);
	}
	tdelete(spell, &warden->index, compare_spells);
	free(spell);
}

static void apply(struct warden *warden, const struct limit *limit, struct round *round)
{
	const struct list *rows = rows_of(round, limit->scope.mounts.length ? MOUNTS : JOBS);
	const struct row *row;

	list_for_each(row, rows) {
		uint64_t count = limit_count(limit, &row->counts);
		double rate = (double)count * NS_PER_SECOND / (double)round->interval_ns;
		struct spell *spell;

		if (rate <= (double)limit->rate || !selection_takes(&limit->scope, &row->label))
			continue;
		spell = spell_for(warden, limit, &row->label);
		spell->over = true;
		spell->count += count;
		if (rate > spell->peak_rate)
			spell->peak_rate = rate;
	}
}

/* Returns whether it goes on. */
static bool advance(struct warden *warden, struct spell *spell, struct round *round)
{
	if (!spell->over) {
		spell->calm_ns += round->interval_ns;
		return spell->series && spell->calm_ns + JITTER_NS < CALM_NS;
	}
	spell->over = false;
	spell->calm_ns = 0;
	spell->over_ns += round->interval_ns;
	if (!spell->series && spell->over_ns + JITTER_NS >= spell->limit->duration_ns)
		begin_breach(warden, spell, round);
	return true;
}

void warden_judge(struct warden *warden, const struct ledger *ledger, uint64_t interval_ns)
{
	struct round round = { ledger, .interval_ns = interval_ns };
	const struct limit *limit;
	struct spell *spell;
	size_t kept = 0;

	list_for_each(limit, &warden->limits)
		round.counters |= limit->counter->counters;
	list_for_each(limit, &warden->limits)
		apply(warden, limit, &round);
	list_for_each(spell, &warden->spells) {
		if (advance(warden, spell, &round))
			warden->spells.items[kept++] = spell;
		else
			end_spell(warden, spell, "calm");
	}
	warden->spells.length = kept;
	for (int view = 0; view < NR_VIEWS; view++)
		report_free(&round.reports[view]);
}

static const struct limit *find_same(const struct list *limits, const struct limit *old)
{
	const struct limit *limit;

	list_for_each(limit, limits)
		if (!strcmp(limit->name, old->name) && !strcmp(limit->text, old->text))
			return limit;
	return NULL;
}

void warden_adopt(struct warden *warden, struct list *limits, const char *reason)
{
	struct spell *spell;
	size_t kept = 0;

	list_for_each(spell, &warden->spells) {
		const struct limit *same = find_same(limits, spell->limit);

		if (same) {
			spell->limit = same;
			warden->spells.items[kept++] = spell;
		} else {
			end_spell(warden, spell, reason);
		}
	}
	warden->spells.length = kept;
	limits_free(&warden->limits);
	warden->limits = *limits;
	*limits = (struct list){};
	warden->metrics->nr_limits = warden->limits.length;
}

void warden_mark(const struct warden *warden)
{
	const struct spell *spell;

	list_for_each(spell, &warden->spells) {
		label_mark(&spell->whose);
		label_mark(&spell->where);
	}
}

void warden_stop(struct warden *warden)
{
	warden_adopt(warden, &(struct list){}, "stopped");
	list_free(&warden->spells);
}
