/* SPDX-License-Identifier: GPL-2.0-only */
/* The user's directory. Its "root" stands for the run's, and "prepared" vouches for that. */
#ifndef IXSTAT_REPLAY_SCRATCH_H
#define IXSTAT_REPLAY_SCRATCH_H

#include "cmd/replay/plan.h"

struct scratch {
	const char *path;	/* fit for a message */
	int fd, root;
	uint64_t free_bytes, free_files;	/* at first */
};

/* All of these exit with the cause if they fail. This one makes it if need be. */
void scratch_open(struct scratch *scratch, const char *path, bool prepared);
void scratch_check_room(struct scratch *scratch, const struct plan *plan, bool prepared);
void scratch_prepare(struct scratch *scratch, const struct plan *plan);

/* For a replay by another process, which must find all as it is now. */
void scratch_seal(const struct scratch *scratch, const struct plan *plan);
void scratch_unseal(struct scratch *scratch, const struct plan *plan);

bool scratch_is_nearly_full(const struct scratch *scratch);

#endif
