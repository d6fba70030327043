/* SPDX-License-Identifier: GPL-2.0-only */
/* What the environment may change about a run. */
#ifndef TORTURE_SETTINGS_H
#define TORTURE_SETTINGS_H

/* $PERCENT of @full, and at least 1. */
long scaled(long full);

/* $SEED, or 1. */
long seed(void);

#endif
