/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of a node as a recording has them at one sample: the reverse of the sampler. */
#ifndef IXSTAT_RECORD_STATE_H
#define IXSTAT_RECORD_STATE_H

#include "model/ledger.h"
#include "record/reader.h"
#include "record/sample.h"

/* One that is all zeros needs a key sample first. */
struct state {
	struct sample_head head;
	bool valid;

	struct list rows;	/* by number; NULL once dropped */
	struct list changed;	/* by the last sample */
	bool entered;		/* the ledger has had the last sample */
	bool whole;		/* it needs every row, not just those that changed */
};

/* Returns false if the frame makes no sense, which leaves the state invalid. */
bool state_apply(struct state *state, const struct frame *frame);

/* Puts the last sample in the ledger as a snapshot, without the kinds in @left_out. */
void state_enter(struct state *state, struct ledger *ledger, uint32_t left_out);

/* Forgets the rows that the last sample dropped, and which it changed. */
void state_settle(struct state *state);

void state_free(struct state *state);

#endif
