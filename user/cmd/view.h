/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat [interval [count]]: snapshot, difference, print. */
#ifndef IXSTAT_STREAM_H
#define IXSTAT_STREAM_H

#include "cli/options.h"

void view_print(const struct options *options);

#endif
