/* SPDX-License-Identifier: GPL-2.0-only */
/* The latest calls of a thread, and the loop that they may be in. */
#ifndef IXSTAT_LEADS_CALL_HISTORY_H
#define IXSTAT_LEADS_CALL_HISTORY_H

#include "trace/leads/call_pattern.h"

#define HISTORY_CALLS	16384

/* A ring buffer. All zeros is an empty one. Positions count from the thread's first call. */
struct call_history {
	struct call_pattern *patterns;
	uint64_t capacity;	/* a power of two */
	uint64_t end;
	uint64_t unbroken;	/* no call was left out from here on */
	uint64_t period;	/* set by the caller; reset to 0 by a call that breaks the loop */
};

/* Where some consecutive calls start. It is valid until the history overwrites them. */
struct match {
	const struct call_history *history;
	uint64_t at;
};

static inline const struct call_pattern *call_history_at(const struct call_history *history,
							 uint64_t position)
{
	return &history->patterns[position & (history->capacity - 1)];
}

/* It grows only while *@room, which all histories share, has the bytes. */
void call_history_add(struct call_history *history, const struct call_pattern *pattern, size_t *room);

/* Notes that some calls are missing at this point. */
void call_history_break(struct call_history *history, size_t *room);
void call_history_free(struct call_history *history, size_t *room);

/*
 * Returns the length of the loop that the latest calls repeat, or 0. The loop must have run
 * at least twice, and over @least calls. The time taken grows with the length of the history.
 */
uint64_t call_history_find_period(const struct call_history *history, uint64_t least);

/*
 * Finds the latest consecutive calls that add up to the sums of @gap and end after @since.
 * Unless @after is 0, they must follow a call of that kind. Returns whether it found any.
 */
bool call_history_search(const struct call_history *history, uint64_t since,
			 const struct trace_gap *gap, uint64_t after, struct match *found);

/* Whether repeating the loop from position @at adds up to the sums of @gap. */
bool loop_explains(const struct call_pattern *loop, uint64_t length, uint64_t at,
		   const struct trace_gap *gap);

#endif
