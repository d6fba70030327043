/* SPDX-License-Identifier: GPL-2.0-only */
/* The processes and threads that perform a plan. */
#ifndef IXSTAT_REPLAY_WORKERS_H
#define IXSTAT_REPLAY_WORKERS_H

#include "cmd/replay/board.h"

/* In a process of its own, which has no descriptor but @root. Ends after all that it starts. */
_Noreturn void workers_launch(const struct plan *plan, struct board *board, int root, bool fast);

#endif
