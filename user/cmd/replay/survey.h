/* SPDX-License-Identifier: GPL-2.0-only */
/* A look at the whole run before it is planned, to find the symbolic links that it met. */
#ifndef IXSTAT_REPLAY_SURVEY_H
#define IXSTAT_REPLAY_SURVEY_H

#include "cmd/replay/tree.h"

/* All that it adds to the tree is still unsure. */
void survey(struct tree *tree);

#endif
