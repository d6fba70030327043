// SPDX-License-Identifier: GPL-2.0-only
#include "clock.h"
#include "source/source.h"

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
	/* Only a recording outlives a reboot, which starts the module's clock again. */
	if (reloaded && meta->load_ns < source->start_ns)
		source->start_ns = meta->load_ns;
}

void source_read(struct source *source)
{
	unsigned int reloads = source->ledger.reloads;
	bool absent = !module_read(&source->module, &source->ledger);

	source->moment = moment_now();
	take_note(source, reloads, absent);
}

static const struct sample_head *head_of(const struct source *source)
{
	return &source->playback->player.state.head;
}

struct site source_site(const struct source *source)
{
	struct site site;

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
	if (!module_read(&source->module, &source->ledger))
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
