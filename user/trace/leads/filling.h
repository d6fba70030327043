/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a gap into calls. Whatever else is uncertain, their number and bytes are the gap's. */
#ifndef IXSTAT_LEADS_FILLING_H
#define IXSTAT_LEADS_FILLING_H

#include "trace/leads/cast.h"

struct filler {
	const struct cast *cast;
	struct trace_sink *sink;
	uint64_t inferred, unplaced;
};

/* The moves come to the gap's sums. */
void fill_from_moves(struct filler *filler, struct performer *performer, const struct trace_gap *gap,
		     const struct move *moves);

/* With calls of even size, on the only file that they can have been on, or on none. */
void fill_blindly(struct filler *filler, struct performer *performer, const struct trace_gap *gap);

#endif
