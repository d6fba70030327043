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
	struct moment moment;	/* of the latest look */
	bool absent;		/* the module was not loaded then */
	bool quiet;		/* the caller tells of unloads, reloads and unseen rows itself */
	bool totals_only;	/* so a recording opens at --to, not --from */

	uint64_t start_ns;	/* of the current interval, by the module's clock */
	uint64_t deadline_ns;
	unsigned int searches;	/* for unseen rows, that the next looks still owe */
	bool told_unseen;
};

/*
 * Takes the first snapshot, or exits with the reason why not. In a recording that is
 * the last before --from. Set the module's kinds first.
 */
void source_open(struct source *source, const struct origin *origin);

/*
 * Settles the ledger, and follows the node for an interval. Returns false if
 * interrupted, or at the end of a recording, whose last interval may be short.
 * While the module is absent, intervals run into one.
 */
bool source_next(struct source *source, uint64_t interval_ns);

/* What the ledger's rises took. */
static inline uint64_t source_interval_ns(const struct source *source)
{
	return source->ledger.meta.time_ns - source->start_ns;
}

/* What findings should go by: this node's facts, or the recorded ones. */
struct site source_site(const struct source *source);

/* One more look at the module, now. The second asks for every row. */
void source_read(struct source *source);
void source_read_whole(struct source *source);

/* Jumps to the last sample of a recording from @time_ns or before. */
void source_go(struct source *source, uint64_t time_ns);

/* The ledger is left to exit, which frees it far faster. */
void source_close(struct source *source);

#endif
