// SPDX-License-Identifier: GPL-2.0-only
#include "cli/cli.h"
#include "cmd/top/seek.h"

/* How many samples a jump may read to fill the trends. */
#define MAX_WARM_UP	2000

void seek_next(struct feed *feed, const struct selection *shown)
{
	struct source *source = &feed->source;
	struct player *player = &source->playback->player;
	unsigned int reloads = source->ledger.reloads;
	bool was_absent = source->absent;

	feed->notice = NULL;
	if (player_has_more(player, source->playback->to_ns)) {
		feed->ready = source_next(source, feed->interval_ns) && !source->absent && !was_absent;
		or_exit(!source_failed(source));
		if (source->ledger.unseen_kinds)
			feed->notice = UNSEEN_SENTENCE;
		if (source->ledger.reloads != reloads) {
			feed_note_reload(feed);
			feed->ready = false;
		}
		if (feed->ready)
			history_add(&feed->history, &source->ledger, shown);
	}
	feed->at_end = !player_has_more(player, source->playback->to_ns);
	feed->notice = player->warning ?: feed->notice;
	player->warning = NULL;
}

static uint64_t step_of(const struct feed *feed)
{
	return feed->source.playback->player.state.head.interval_ns;
}

/* An interval is never shorter than the recorder's. */
static uint64_t interval_of(const struct feed *feed)
{
	return max_u64(feed->interval_ns, step_of(feed));
}

/* Where to start playing, so as to arrive at @time_ns with the trends full. */
static uint64_t warm_up_start(const struct feed *feed, uint64_t time_ns)
{
	uint64_t step_ns = step_of(feed), earliest_ns = playback_baseline_ns(feed->source.playback);
	uint64_t interval_ns = interval_of(feed);
	uint64_t intervals = MAX_WARM_UP / (interval_ns / step_ns) ?: 1, length_ns;

	length_ns = min_u64(intervals, HISTORY_LENGTH) * interval_ns - step_ns / 2;
	return max_u64(less(time_ns, length_ns), earliest_ns);
}

/* To the interval that ends with the last sample up to @time_ns, or else to the first. */
static void seek_to(struct feed *feed, const struct selection *shown, uint64_t time_ns)
{
	struct playback *playback = feed->source.playback;
	uint64_t to_ns = playback->to_ns;

	or_exit(playback_go(playback, min_u64(time_ns, to_ns), NULL));
	time_ns = playback->player.time_ns;
	or_exit(source_go(&feed->source, warm_up_start(feed, time_ns)));
	history_free(&feed->history);
	feed->ready = false;

	if (playback->player.time_ns < time_ns)
		playback->to_ns = time_ns;
	do {
		seek_next(feed, shown);
	} while (!feed->at_end && playback->player.time_ns < time_ns);
	playback->to_ns = to_ns;
	feed->at_end = !player_has_more(&playback->player, to_ns);
}

void seek_back(struct feed *feed, const struct selection *shown, uint64_t ns)
{
	uint64_t now_ns = feed->source.playback->player.time_ns;

	ns = max_u64(ns, interval_of(feed)) - step_of(feed) / 2;
	seek_to(feed, shown, less(now_ns, ns));
}

void seek_ahead(struct feed *feed, const struct selection *shown, uint64_t ns)
{
	const struct player *player = &feed->source.playback->player;
	uint64_t now_ns = player->time_ns, to_ns;

	if (__builtin_add_overflow(now_ns + step_of(feed) / 2, ns, &to_ns))
		to_ns = UINT64_MAX;
	if (interval_of(feed) < ns)
		seek_to(feed, shown, to_ns);
	/* Also across a time when nothing was recorded. */
	if (player->time_ns <= now_ns)
		seek_next(feed, shown);
}
