/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a node's recording that the user asked for. Failures exit with a message. */
#ifndef IXSTAT_PLAYBACK_H
#define IXSTAT_PLAYBACK_H

#include "cli/cli.h"
#include "lib/when.h"
#include "record/player.h"

/* What -f, --from and --to say. All zeros means the module. */
struct origin {
	const char *path;
	struct when from, to;
	bool by_intervals;	/* one was given too */
};

extern const struct cli_option origin_options[];

/* The same, less -f, for a command whose operands are the recordings. */
#define window_options	(origin_options + 1)

static inline bool origin_has_window(const struct origin *origin)
{
	return origin->from.kind || origin->to.kind;
}

/* These exit on --from or --to without -f. */
bool origin_is_given(const struct origin *origin);
bool origin_is_run(const struct origin *origin);

struct playback {
	struct player player;
	const char *path;
	bool of_run;			/* it has a traced run's rows */
	uint64_t from_ns, to_ns;	/* the intervals that end within these count */
	uint64_t clock_ns;		/* as the recorder's ran, but never falling */
	uint64_t start_position;
};

struct playback *playback_open(const struct origin *origin, uint32_t kinds);

/* Exits if this is the only kind of row wanted, and was not recorded. */
void playback_require(const struct playback *playback, uint32_t kinds, uint32_t pid);

/* Why system calls cannot be shown for the tree under @pid, or all if that is 0; or NULL. */
const char *playback_refusal(const struct playback *playback, uint32_t pid);

/* Where the first interval begins. */
static inline uint64_t playback_baseline_ns(const struct playback *playback)
{
	return playback->from_ns ? playback->from_ns - 1 : 0;
}

/* As player_go() and player_step(), up to --to. */
void playback_go(struct playback *playback, uint64_t time_ns, struct ledger *ledger);
bool playback_step(struct playback *playback, struct ledger *ledger);

/* For when not one interval could be played. */
_Noreturn void playback_explain_emptiness(struct playback *playback);

void playback_close(struct playback *playback);

#endif
