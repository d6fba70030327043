/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a ledger's snapshots come from: the module as time passes, or a recording. */
#ifndef IXSTAT_SOURCE_H
#define IXSTAT_SOURCE_H

#include "source/module.h"
#include "source/playback.h"

struct source {
	struct module module;	/* says which rows are wanted, of a recording too */
	struct playback *playback;	/* NULL if live */

	struct ledger ledger;
	struct moment moment;	/* of the latest read */
	bool absent;		/* that read gave no snapshot */
	bool quiet;		/* the caller itself reports unloads, reloads and unseen rows */
	bool retries;		/* for a daemon: a failed read gets a warning, and time goes on */
	bool totals_only;	/* a recording opens at --to, not at --from */

	uint64_t start_ns;	/* of the current interval, by the module's clock */
	uint64_t deadline_ns;
	unsigned int searches;	/* for unseen rows, that the next reads must still make */
	bool warned_of_unseen;
	const char *warned_of_failure;	/* its interned message, until a read succeeds */
};

/*
 * Takes the first snapshot. In a recording that is the last one before --from.
 * Set the module's kinds first.
 */
bool source_open(struct source *source, const struct origin *origin);

/* Whether the latest read failed, as error_message() says. An absent module is no failure. */
static inline bool source_failed(const struct source *source)
{
	return source->playback ? source->playback->failed : source->module.failed;
}

/*
 * Settles the ledger, and follows the node for an interval. Returns false if
 * interrupted, after a failure, or at the end of a recording, whose last interval
 * may be short. While the module is absent, the intervals are joined into one.
 */
bool source_next(struct source *source, uint64_t interval_ns);

/* Of the sample that a recording is at. */
static inline const struct sample_head *source_head(const struct source *source)
{
	return &source->playback->player.state.head;
}

/* The time over which the ledger's counts rose. */
static inline uint64_t source_interval_ns(const struct source *source)
{
	return source->ledger.meta.time_ns - source->start_ns;
}

/* Fills in all but the thresholds, for this node. See node_measure(). */
void host_measure(struct host_facts *host);

/* The facts that findings need: this node's, or the recorded ones. */
struct host_facts source_host(const struct source *source);

/*
 * Reads the module now, and returns false if that failed. Do not settle the ledger
 * then: it keeps the rises that did arrive, and the next read adds the rest.
 */
bool source_read(struct source *source);

/* Jumps to the last sample of a recording from @time_ns or before. */
bool source_go(struct source *source, uint64_t time_ns);

/* It does not free the ledger, because exiting does that far faster. */
void source_close(struct source *source);

/* calibrate.c: measures what system calls, context switches and copies cost on this node. */

/* Call it before a trace is opened, because a trace slows every system call. */
void node_measure(struct node_facts *node);

/* Adds timing_ns to those results, from a short trace. Fails if it is not permitted to trace. */
bool node_measure_tracer(struct node_facts *node);

#endif
