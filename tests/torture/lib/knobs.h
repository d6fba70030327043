/* SPDX-License-Identifier: GPL-2.0-only */
/* What the environment may change about a run. */
#ifndef TORTURE_KNOBS_H
#define TORTURE_KNOBS_H

/* $PERCENT of @full, and at least 1. */
long scaled(long full);

/* $SEED, or 1. */
long seed(void);

#endif
