/* SPDX-License-Identifier: GPL-2.0-only */
/* Moves a feed through its recording. @shown is as for history_add(). */
#ifndef IXSTAT_SEEK_H
#define IXSTAT_SEEK_H

#include "cmd/top/feed.h"

/* To the next interval, if there is one. */
void seek_next(struct feed *feed, const struct selection *shown);

/* These move by about @ns and at least one interval, but not past --from or --to. */
void seek_back(struct feed *feed, const struct selection *shown, uint64_t ns);
void seek_ahead(struct feed *feed, const struct selection *shown, uint64_t ns);

#endif
