/* SPDX-License-Identifier: GPL-2.0-only */
/* Plays a script against the model, to settle how each call is done. */
#ifndef IXSTAT_REPLAY_PLANNER_H
#define IXSTAT_REPLAY_PLANNER_H

#include "cmd/replay/plan.h"

void plan_complete(struct plan *plan);

#endif
