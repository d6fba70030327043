// SPDX-License-Identifier: GPL-2.0-only
#include "clock.h"
#include "top/feed.h"

/* The first interval is short, so that the screen fills at once. */
#define FIRST_INTERVAL_NS	(NS_PER_SECOND / 4)
#define RETRY_NS		(NS_PER_SECOND / 2)
#define NEWS_NS			(10 * NS_PER_SECOND)
/* After a longer pause or stop, exited processes may have gone unseen. */
#define STALE_NS		(2 * MAX_UNREAD_NS)

#define STANDING_KINDS	(BIT(IXSTAT_KIND_CPU) | BIT(IXSTAT_KIND_TASK) |		\
			 BIT(IXSTAT_KIND_PROCESS) | BIT(IXSTAT_KIND_CGROUP) |	\
			 BIT(IXSTAT_KIND_MOUNT))

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* What the ledger holds rose over an unknown time, so it is only a baseline. */
static void start_afresh(struct feed *feed)
{
	ledger_settle(&feed->ledger);
	feed->ready = false;
	feed->ended = false;
	feed->deadline_ns = monotonic_ns() + least(feed->interval_ns, FIRST_INTERVAL_NS);
}

static void end_interval(struct feed *feed, const struct selection *shown)
{
	history_add(&feed->history, &feed->ledger, shown);
	feed->ready = true;
	feed->ended = true;
	feed->deadline_ns = next_deadline(feed->deadline_ns, feed->interval_ns);
}

void feed_open(struct feed *feed, uint64_t interval_ns)
{
	*feed = (struct feed){
		.module = { .kinds = STANDING_KINDS, .watch_is_optional = true },
		.interval_ns = interval_ns,
	};
	if (!module_read(&feed->module, &feed->ledger))
		module_explain_absence();
	feed->read_ns = monotonic_ns();
	clock_gettime(CLOCK_REALTIME, &feed->time);
	start_afresh(feed);
}

void feed_watch(struct feed *feed, bool watch, uint32_t pid)
{
	struct module *module = &feed->module;
	uint32_t kinds = STANDING_KINDS | (watch ? BIT(IXSTAT_KIND_SYSCALL) : 0);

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
	if (feed->absent)
		return feed->read_ns + RETRY_NS;
	return feed->watch_is_new ? 0 : least(feed->deadline_ns, feed->read_ns + MAX_UNREAD_NS);
}

bool feed_read(struct feed *feed, const struct selection *shown)
{
	uint64_t now = monotonic_ns();
	bool broken = feed->absent || feed->watch_is_new || now - feed->read_ns > STALE_NS;
	bool was_watching = feed->module.watching;
	unsigned int reloads = feed->ledger.reloads;

	if (feed->ended)
		ledger_settle(&feed->ledger);
	feed->ended = false;
	feed->watch_is_new = false;
	feed->read_ns = now;
	clock_gettime(CLOCK_REALTIME, &feed->time);
	feed->absent = !module_read(&feed->module, &feed->ledger);

	if (now - feed->news_ns > NEWS_NS)
		feed->news = NULL;
	if (feed->ledger.reloads != reloads) {
		history_free(&feed->history);
		feed->news = "The module was reloaded, and its counters were reset.";
		feed->news_ns = now;
		broken = true;
	}
	if (broken || feed->absent || (feed->module.watching && !was_watching))
		start_afresh(feed);
	else if (now >= feed->deadline_ns)
		end_interval(feed, shown);
	else
		return false;
	return true;
}

void feed_close(struct feed *feed)
{
	module_close(&feed->module);
	ledger_free(&feed->ledger);
	history_free(&feed->history);
}
