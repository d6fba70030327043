/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Plays a node's recording into a ledger. A directory of them, as rotation leaves,
 * plays as one. Times are those of frames: they follow the wall clock, but never fall.
 */
#ifndef IXSTAT_RECORD_PLAYER_H
#define IXSTAT_RECORD_PLAYER_H

#include "record/reader.h"
#include "record/sample.h"

/* A node's rows at one sample. One that is all zeros needs a key sample first. */
struct state {
	struct sample_head head;
	bool valid;

	struct list rows;	/* by number; NULL once dropped */
	struct list changed;	/* by the last sample */
	bool entered;		/* the ledger has had the last sample */
	bool whole;		/* it needs every row, not just those that changed */
};

struct player {
	struct state state;
	uint64_t time_ns;	/* of its sample */
	size_t file;		/* the index of the file that the sample is from */
	uint64_t first_ns;	/* of the first sample of all */
	const char *warning;	/* the latest, until the caller takes it */
	bool lossy;		/* some of what it has played could not be read */
	uint32_t left_out;	/* kinds of row that the caller has no use for */

	struct list files;	/* oldest first */
	uint64_t size;		/* of all files */
	size_t current;		/* the index of the file that is being read */
	struct frame next;	/* if it has a type, it has been read but not applied */
	bool in_sync;		/* no sample has been lost since the last key sample */
};

bool player_open(struct player *player, const char *path);

/*
 * Goes to the last sample from @time_ns or before, or else to the first after, and
 * starts @ledger afresh with it, if one is given. Returns false if there is none.
 */
bool player_go(struct player *player, uint64_t time_ns, struct ledger *ledger);

/* Puts the next sample in the ledger. Returns false if there is none up to @limit_ns. */
bool player_step(struct player *player, uint64_t limit_ns, struct ledger *ledger);
bool player_has_more(struct player *player, uint64_t limit_ns);

/* How far through the files it is, in bytes. */
uint64_t player_position(const struct player *player);

void player_close(struct player *player);

#endif
