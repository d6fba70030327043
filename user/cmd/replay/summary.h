/* SPDX-License-Identifier: GPL-2.0-only */
/* What a replay, or its preparation, came to. Documentation/reference/run.md defines the keys. */
#ifndef IXSTAT_REPLAY_SUMMARY_H
#define IXSTAT_REPLAY_SUMMARY_H

#include "cmd/replay/board.h"

/* With no @board, it has only been prepared. */
void summary_print(const struct plan *plan, const struct board *board, bool json);

#endif
