/* SPDX-License-Identifier: GPL-2.0-only */
/* Unpacks one record of calls. */
#ifndef IXSTAT_BATCH_H
#define IXSTAT_BATCH_H

#include "trace/cursor.h"
#include "trace/event.h"

struct batch {
	struct cursor cursor;
	uint64_t time_ns;	/* the end of the last call that was unpacked */
	struct ixstat_guess guesses[IXSTAT_NR_GUESSES];
	uint8_t recent[2];
	unsigned int nr_unpacked;

	/* What was unpacked last. The calls' thread and names are the caller's to set. */
	unsigned int nr_calls;
	struct trace_call calls[2];
};

/* @cursor is at the first call. */
void batch_begin(struct batch *batch, struct cursor cursor, uint64_t time_ns);

/* Unpacks a call or a fold. Returns false at the end, or having spoilt the cursor. */
bool batch_next(struct batch *batch);

static inline const struct ixstat_guess *batch_guess(const struct batch *batch, enum ixstat_op op)
{
	return &batch->guesses[op % IXSTAT_NR_GUESSES];
}

#endif
