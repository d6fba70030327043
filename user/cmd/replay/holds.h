/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which open file a call used. A trace names the file, not the descriptor, and lacks dup().
 * So a call takes the likeliest one that its process opened or inherited, and if that
 * has been closed, there must have been a duplicate.
 */
#ifndef IXSTAT_REPLAY_HOLDS_H
#define IXSTAT_REPLAY_HOLDS_H

#include "cmd/replay/plan.h"

struct holds {
	struct plan *plan;
	void *by_file, *by_number;
	struct list all;
};

#define NO_NUMBER	(-1)

/* With no @step, the launcher has it from the start. */
struct handle *holds_open(struct holds *holds, struct step *step, const struct name *file,
			  int64_t number, int flags);

/* For a call on an open file, a close too. Returns NULL if its process cannot have one. */
struct handle *holds_use(struct holds *holds, struct step *step, struct act *act);

/* Has each duplicate dropped after its last use. */
void holds_finish(struct holds *holds);

#endif
