/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each step waits for. It only ever waits for earlier ones of a single sequence, so
 * the first that is not done can always run, and no recording can make a deadlock.
 */
#ifndef IXSTAT_REPLAY_ORDER_H
#define IXSTAT_REPLAY_ORDER_H

#include "cmd/replay/plan.h"

struct order {
	struct plan *plan;
	struct step *step;	/* that is being planned */
	struct list ends;
	size_t spawned;
};

/* For each step in turn. Keeps the order of forks, exits and joins. */
void order_begin(struct order *order, struct step *step);

void order_share(struct order *order, struct turn *turn);
void order_take(struct order *order, struct turn *turn);

void order_free(struct order *order);

#endif
