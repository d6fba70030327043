/* SPDX-License-Identifier: GPL-2.0-only */
/* The process tree, with relatives that run the same program on one line. */
#ifndef IXSTAT_TREE_H
#define IXSTAT_TREE_H

#include "cmd/run/outcome.h"

void print_tree(FILE *file, const struct profile *profile, const struct outcome_style *style);

#endif
