/* SPDX-License-Identifier: GPL-2.0-only */
/* Failed look-ups, by the directory that they searched. */
#ifndef IXSTAT_MISSES_H
#define IXSTAT_MISSES_H

#include "cmd/run/outcome.h"

void print_misses(FILE *file, const struct profile *profile, const struct outcome_style *style);

#endif
