// SPDX-License-Identifier: GPL-2.0-only
#include "cli/cli.h"
#include "cmd/top/feed.h"
#include "cmd/top/seek.h"
#include "lib/clock.h"

/* The first interval is short, so that the screen fills at once. */
#define FIRST_INTERVAL_NS	(NS_PER_SECOND / 4)
#define RETRY_NS		(NS_PER_SECOND / 2)
#define NOTICE_NS			(10 * NS_PER_SECOND)

/* What the ledger holds rose over an unknown time, so it is only a baseline. */
static void restart_interval(struct feed *feed)
{
	ledger_settle(&feed->source.ledger);
	feed->ready = false;
	feed->ended = false;
	feed->deadline_ns = monotonic_ns() + min_u64(feed->interval_ns, FIRST_INTERVAL_NS);
}

static void end_interval(struct feed *feed, const struct selection *shown)
{
	history_add(&feed->history, &feed->source.ledger, shown);
	feed->ready = true;
	feed->ended = true;
	feed->deadline_ns = next_deadline(feed->deadline_ns, feed->interval_ns);
}

void feed_open(struct feed *feed, const struct origin *origin, uint64_t interval_ns)
{
	struct source *source = &feed->source;

	*feed = (struct feed){
		.source = { .module = { .kinds = STANDING_KINDS, .watch_is_optional = true },
			    .quiet = true },
		.interval_ns = interval_ns ?: NS_PER_SECOND,
	};
	or_exit(source_open(source, origin));
	feed->read_ns = monotonic_ns();
	if (!source->playback) {
		restart_interval(feed);
		return;
	}
	if (!interval_ns && !source->playback->of_run)
		feed->interval_ns = source->playback->player.state.head.interval_ns;
	if (!player_has_more(&source->playback->player, source->playback->to_ns))
		or_exit(playback_fail_empty(source->playback));
}

void feed_watch(struct feed *feed, bool watch, uint32_t pid)
{
	struct module *module = &feed->source.module;
	uint32_t kinds = STANDING_KINDS | (watch ? BIT(IXSTAT_KIND_SYSCALL) : 0);

	if (feed->source.playback) {
		module->refusal = watch ? playback_refusal(feed->source.playback, pid) : NULL;
		module->watching = watch && !module->refusal;
		return;
	}
	if (kinds == module->kinds && (!watch || pid == module->pid))
		return;
	module->kinds = kinds;
	module->pid = watch ? pid : 0;
	module->refusal = NULL;
	feed->watch_is_new = watch;
	history_forget(&feed->history, IXSTAT_KIND_SYSCALL);
}

uint64_t feed_due_ns(const struct feed *feed)
{
	/* A recording plays an interval a second, however long that was. */
	if (feed->source.playback)
		return feed->at_end ? UINT64_MAX :
				      feed->read_ns + min_u64(feed->interval_ns, NS_PER_SECOND);
	if (feed->source.absent)
		return feed->read_ns + RETRY_NS;
	return feed->watch_is_new ? 0 : min_u64(feed->deadline_ns, feed->read_ns + MAX_UNREAD_NS);
}

void feed_note_reload(struct feed *feed)
{
	history_free(&feed->history);
	feed->notice = "The module was reloaded, and its counters were reset.";
	feed->notice_ns = monotonic_ns();
}

static bool read_module(struct feed *feed, const struct selection *shown)
{
	uint64_t now = monotonic_ns();
	bool broken = feed->source.absent || feed->watch_is_new;
	bool was_watching = feed->source.module.watching;
	unsigned int reloads = feed->source.ledger.reloads;

	if (feed->ended)
		ledger_settle(&feed->source.ledger);
	feed->ended = false;
	feed->watch_is_new = false;
	feed->read_ns = now;
	or_exit(source_read(&feed->source));

	if (now - feed->notice_ns > NOTICE_NS)
		feed->notice = NULL;
	if (feed->source.ledger.unseen_kinds) {
		feed->notice = UNSEEN_SENTENCE;
		feed->notice_ns = now;
	}
	if (feed->source.ledger.reloads != reloads) {
		feed_note_reload(feed);
		broken = true;
	}
	if (broken || feed->source.absent || (feed->source.module.watching && !was_watching))
		restart_interval(feed);
	else if (now >= feed->deadline_ns)
		end_interval(feed, shown);
	else
		return false;
	return true;
}

bool feed_read(struct feed *feed, const struct selection *shown)
{
	if (!feed->source.playback)
		return read_module(feed, shown);
	feed->read_ns = monotonic_ns();
	seek_next(feed, shown);
	return true;
}

void feed_close(struct feed *feed)
{
	source_close(&feed->source);
	ledger_free(&feed->source.ledger);
	history_free(&feed->history);
}
