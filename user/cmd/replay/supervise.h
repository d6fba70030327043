/* SPDX-License-Identifier: GPL-2.0-only */
/* Starts a replay's processes, and watches them and the disk until they end. */
#ifndef IXSTAT_REPLAY_SUPERVISE_H
#define IXSTAT_REPLAY_SUPERVISE_H

#include "cmd/replay/board.h"
#include "cmd/replay/scratch.h"

/* Exits, after they have, if the replay does not get to its end. */
const struct board *supervise(const struct plan *plan, const struct scratch *scratch, bool fast);

#endif
