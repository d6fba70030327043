/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which open file a call used. A trace names the file, not the descriptor, and lacks dup().
 * So a call takes the likeliest one that its process opened or inherited, and if that
 * has been closed, there must have been a duplicate.
 */
#ifndef IXSTAT_REPLAY_DESCRIPTORS_H
#define IXSTAT_REPLAY_DESCRIPTORS_H

#include "cmd/replay/plan.h"
#include "lib/map.h"

struct file_key {
	const struct plan_process *process;
	const struct plan_name *file;
};

struct number_key {
	const struct plan_process *process;
	int64_t number;
};

struct descriptors {
	MAP(struct file_key, struct descriptor *) by_file;	/* the newest */
	MAP(struct number_key, struct descriptor *) by_number;
	struct plan *plan;
	struct list all;
};

#define NO_NUMBER	(-1)

/* If @step is NULL, the launcher has the file open from the start. */
struct handle *descriptors_open(struct descriptors *fds, struct step *step, const struct plan_name *file,
				int64_t number, int flags);

/* Returns the handle that a call used or closed, or NULL if its process cannot have one. */
struct handle *descriptors_use(struct descriptors *fds, struct step *step, struct plan_call *call);

/* Plans to close each duplicate after its last use. */
void descriptors_finish(struct descriptors *fds);

#endif
