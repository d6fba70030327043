/* SPDX-License-Identifier: GPL-2.0-only */
/* The latest calls of a thread, and the loop that they may be in. */
#ifndef IXSTAT_LEADS_CALL_HISTORY_H
#define IXSTAT_LEADS_CALL_HISTORY_H

#include "trace/leads/call_pattern.h"

#define HISTORY_CALLS	16384

/* All zeros is an empty one. Positions count from its first call ever. */
struct call_history {
	struct call_pattern *patterns;
	uint64_t capacity;	/* a power of two */
	uint64_t end;
	uint64_t unbroken;	/* no call was left out from here on */
	uint64_t period;	/* the caller's to set; 0 again once a call breaks it */
};

/* Some calls in a row, of a history that must not have gone past them. */
struct match {
	const struct call_history *history;
	uint64_t at;
};

static inline const struct call_pattern *call_history_at(const struct call_history *history, uint64_t position)
{
	return &history->patterns[position & (history->capacity - 1)];
}

/* It grows only while *@room, which all histories share, has the bytes. */
void call_history_add(struct call_history *history, const struct call_pattern *pattern, size_t *room);

/* Some calls are missing here. */
void call_history_break(struct call_history *history, size_t *room);
void call_history_free(struct call_history *history, size_t *room);

/*
 * The period with which most of its latest calls repeat, at least once in whole and over
 * @least calls; or 0. It takes time in proportion to the unbroken calls.
 */
uint64_t call_history_find_period(const struct call_history *history, uint64_t least);

/*
 * Finds the last match that ends after @since, comes to the sums of @gap, and follows a call
 * of the kind @after, unless that is 0. Returns whether there is one.
 */
bool call_history_search(const struct call_history *history, uint64_t since, const struct trace_gap *gap, uint64_t after,
			 struct match *found);

/* Whether the calls from @at, going round and round, come to the sums of @gap. */
bool loop_explains(const struct call_pattern *loop, uint64_t length, uint64_t at, const struct trace_gap *gap);

#endif
