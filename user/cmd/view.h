/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat [interval [count]]: snapshot, difference, print. */
#ifndef IXSTAT_CMD_VIEW_H
#define IXSTAT_CMD_VIEW_H

#include "cli/options.h"

void view_print(const struct options *options);

#endif
