// SPDX-License-Identifier: GPL-2.0-only
#include "lib/clock.h"
#include "source/source.h"

/* On a node that is never still, the search for unseen rows ends after this many looks. */
#define MAX_SEARCHES	3

/* A stop or a storm may go on losing rows, so one notice serves until a look loses none. */
static void tell_of_unseen(struct source *source)
{
	bool any = source->ledger.unseen_kinds & source->module.kinds;

	if (any && !source->told_unseen && !source->quiet)
		warnx(UNSEEN_NOTICE);
	source->told_unseen = any;
}

/* After a look, with the ledger's @reloads from before it. */
static void take_note(struct source *source, unsigned int reloads, bool absent)
{
	const struct meta *meta = &source->ledger.meta;
	bool reloaded = source->ledger.reloads != reloads;

	if (absent && !source->absent && !source->quiet)
		warnx("the module was unloaded; waiting for it");
	if (reloaded && !source->quiet)
		warnx("the module was reloaded, and its counters were reset");
	source->absent = absent;
	tell_of_unseen(source);
	/* Only a recording outlives a reboot, which starts the module's clock again. */
	if (reloaded && meta->load_ns < source->start_ns)
		source->start_ns = meta->load_ns;
}

static bool read_whole(struct source *source)
{
	bool loaded;

	source->module.whole = true;
	loaded = module_read(&source->module, &source->ledger);
	source->module.whole = false;
	return loaded;
}

/* Half the time leaves room for a snapshot that is slow to read. */
static bool may_have_missed_rows(const struct source *source, const struct meta *before)
{
	const struct meta *meta = &source->ledger.meta;

	return meta->evicted != before->evicted || source->ledger.unseen.refused ||
	       (meta->expired != before->expired &&
		meta->time_ns - before->time_ns >= source->module.keep_ns / 2);
}

/* Returns false if the module has gone. */
static bool search_for_unseen(struct source *source)
{
	struct ledger *ledger = &source->ledger;

	source->searches--;
	if (ledger_lingers(ledger) && !read_whole(source))
		return false;
	if (!unseen_measure(ledger)) {
		source->searches = 0;
		return true;
	}
	if (!module_read(&source->module, ledger))
		return false;
	if (unseen_enter(ledger))
		source->searches = 0;
	return true;
}

/* The rows of one process do not add up to its owner's. */
static bool has_one_process(const struct module *module)
{
	return module->pid && !(module->kinds & BIT(IXSTAT_KIND_SYSCALL));
}

static void start_unseen(struct source *source)
{
	uint32_t kinds = source->module.kinds & OWNED_KINDS;

	/* The first report after a reload has all that the new module has counted. */
	if (kinds && !source->totals_only && !has_one_process(&source->module))
		unseen_start(&source->ledger, kinds, !source->ledger.reloads);
}

/* Without the rest of its owner's rows, all that can be done is to say so. */
static void search_for_process(struct source *source)
{
	const struct account *account;

	if (!read_whole(source))
		return;
	list_for_each(account, &source->ledger.accounts)
		if (kind_is_task(account->key.kind) && !ledger_lists(&source->ledger, account) &&
		    !account_label(account).exited) {
			warnx("the last counts of process %u went before they could be read; --by job has them",
			      source->module.pid);
			return;
		}
}

/* Returns whether the module is loaded. */
static bool look(struct source *source, bool whole)
{
	struct ledger *ledger = &source->ledger;
	struct meta before = ledger->meta;

	if (!(whole ? read_whole(source) : module_read(&source->module, ledger)))
		return false;
	if (!ledger->unseen.kinds)
		start_unseen(source);
	if (!before.time_ns)
		return true;
	if (before.load_id != ledger->meta.load_id)
		before = (struct meta){ .time_ns = ledger->meta.load_ns };
	if (may_have_missed_rows(source, &before) && has_one_process(&source->module))
		search_for_process(source);
	else if (may_have_missed_rows(source, &before))
		source->searches = MAX_SEARCHES;
	return !source->searches || !ledger->unseen.kinds || search_for_unseen(source);
}

static void read_module(struct source *source, bool whole)
{
	unsigned int reloads = source->ledger.reloads;
	bool absent = !look(source, whole);

	source->moment = moment_now();
	take_note(source, reloads, absent);
}

void source_read(struct source *source)
{
	read_module(source, false);
}

void source_read_whole(struct source *source)
{
	read_module(source, true);
}

static const struct sample_head *head_of(const struct source *source)
{
	return &source->playback->player.state.head;
}

struct site source_site(const struct source *source)
{
	struct site site = {};

	if (source->playback)
		site = head_of(source)->site;
	else
		site_measure(&site);
	/* It can be changed while a recording is made. */
	site.node.small_bytes = source->ledger.meta.small_bytes ?: site.node.small_bytes;
	return site;
}

void source_go(struct source *source, uint64_t time_ns)
{
	playback_go(source->playback, time_ns, &source->ledger);
	source->moment = head_of(source)->moment;
	source->absent = head_of(source)->absent;
	source->start_ns = source->ledger.meta.time_ns;
	source->deadline_ns = source->playback->clock_ns;
}

void source_open(struct source *source, const struct origin *origin)
{
	if (origin_is_given(origin)) {
		source->playback = playback_open(origin, source->module.kinds);
		source_go(source, source->totals_only ? source->playback->to_ns :
							playback_baseline_ns(source->playback));
		playback_require(source->playback, source->module.kinds, source->module.pid);
		return;
	}
	if (!look(source, false))
		module_explain_absence();
	source->moment = moment_now();
	source->start_ns = source->ledger.meta.time_ns;
	source->deadline_ns = monotonic_ns();
}

static bool follow_module(struct source *source, uint64_t interval_ns)
{
	uint64_t wake_ns;

	source->deadline_ns = next_deadline(source->deadline_ns, interval_ns);
	do {
		wake_ns = min_u64(monotonic_ns() + MAX_UNREAD_NS, source->deadline_ns);
		if (!sleep_until(wake_ns))
			return false;
		source_read(source);
	} while (wake_ns < source->deadline_ns);
	return true;
}

/* An interval ends with the sample that is nearest to its deadline. */
static bool is_due(const struct source *source, uint64_t interval_ns)
{
	uint64_t step_ns = head_of(source)->interval_ns;

	return interval_ns <= step_ns || source->playback->clock_ns + step_ns / 2 >= source->deadline_ns;
}

static bool follow_recording(struct source *source, uint64_t interval_ns)
{
	struct playback *playback = source->playback;
	bool any = false;

	source->deadline_ns = deadline_after(playback->clock_ns, source->deadline_ns, interval_ns);
	do {
		unsigned int reloads = source->ledger.reloads;

		if (was_interrupted())
			return false;
		if (!playback_step(playback, &source->ledger))
			return any;
		source->moment = head_of(source)->moment;
		take_note(source, reloads, head_of(source)->absent);
		any = true;
	} while (!is_due(source, interval_ns));
	return true;
}

bool source_next(struct source *source, uint64_t interval_ns)
{
	if (!source->absent || !source->ledger.settled_ns) {
		source->start_ns = source->ledger.meta.time_ns;
		ledger_settle(&source->ledger);
	}
	return (source->playback ? follow_recording : follow_module)(source, interval_ns);
}

void source_close(struct source *source)
{
	module_close(&source->module);
	if (source->playback)
		playback_close(source->playback);
}
