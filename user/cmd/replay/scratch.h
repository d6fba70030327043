/* SPDX-License-Identifier: GPL-2.0-only */
/* The directory of --dir. "root" in it stands for the run's /, and "prepared" holds its hashes. */
#ifndef IXSTAT_REPLAY_SCRATCH_H
#define IXSTAT_REPLAY_SCRATCH_H

#include "cmd/replay/plan.h"

struct scratch {
	const char *path;	/* quoted, for messages */
	int fd, root;
	uint64_t free_bytes, free_files;	/* at first */
};

/* All of these exit with a message if they fail. The first makes the directory if it is missing. */
void scratch_open(struct scratch *scratch, const char *path, bool prepared);
void scratch_check_room(struct scratch *scratch, const struct plan *plan, bool prepared);
void scratch_prepare(struct scratch *scratch, const struct plan *plan);

/* These write and check the file "prepared", so that --prepared finds everything unchanged. */
void scratch_stamp(const struct scratch *scratch, const struct plan *plan);
void scratch_check_stamp(struct scratch *scratch, const struct plan *plan);

bool scratch_is_nearly_full(const struct scratch *scratch);

#endif
