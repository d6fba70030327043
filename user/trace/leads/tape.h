/* SPDX-License-Identifier: GPL-2.0-only */
/* The latest moves of a thread, and the loop that they may be in. */
#ifndef IXSTAT_LEADS_TAPE_H
#define IXSTAT_LEADS_TAPE_H

#include "trace/leads/move.h"

#define TAPE_MOVES	16384

/* All zeros is an empty one. Positions count from its first move ever. */
struct tape {
	struct move *moves;
	uint64_t capacity;	/* a power of two */
	uint64_t end;
	uint64_t unbroken;	/* no call was left out from here on */
	uint64_t period;	/* the caller's to set; 0 again once a move breaks it */
};

/* Some moves in a row, of a tape that must not have gone past them. */
struct passage {
	const struct tape *tape;
	uint64_t at;
};

static inline const struct move *tape_at(const struct tape *tape, uint64_t position)
{
	return &tape->moves[position & (tape->capacity - 1)];
}

/* It grows only while *@room, which all tapes share, has the bytes. */
void tape_add(struct tape *tape, const struct move *move, size_t *room);

/* Some calls are missing here. */
void tape_break(struct tape *tape, size_t *room);
void tape_free(struct tape *tape, size_t *room);

/*
 * The period with which most of its latest moves repeat, at least once in whole and over
 * @least moves; or 0. It takes time in proportion to the unbroken moves.
 */
uint64_t tape_find_period(const struct tape *tape, uint64_t least);

/*
 * Finds the last passage that ends after @since, comes to the sums of @gap, and follows a move
 * of the kind @after, unless that is 0. Returns whether there is one.
 */
bool tape_search(const struct tape *tape, uint64_t since, const struct trace_gap *gap, uint64_t after,
		 struct passage *found);

/* Whether the moves from @at, going round and round, come to the sums of @gap. */
bool loop_explains(const struct move *loop, uint64_t length, uint64_t at, const struct trace_gap *gap);

#endif
