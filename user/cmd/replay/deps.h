/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The dependencies between steps. A step only waits for earlier steps of the recorded sequence.
 * So the first one that is not done can always run, and no recording can cause a deadlock.
 */
#ifndef IXSTAT_REPLAY_DEPS_H
#define IXSTAT_REPLAY_DEPS_H

#include "cmd/replay/plan.h"

struct deps {
	struct plan *plan;
	struct step *step;	/* the one that is being planned */
	struct list ends;	/* the steps that end threads; the caller frees the array */
	size_t spawned;
};

/* Call this for each step in turn. It keeps the order of forks, exits and joins. */
void deps_begin(struct deps *deps, struct step *step);

/* A shared use waits for the last exclusive one. An exclusive use waits for all earlier uses. */
void deps_shared(struct deps *deps, struct last_users *users);
void deps_exclusive(struct deps *deps, struct last_users *users);

#endif
