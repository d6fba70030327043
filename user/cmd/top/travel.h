/* SPDX-License-Identifier: GPL-2.0-only */
/* Moves a feed through its recording. @shown is as for history_add(). */
#ifndef IXSTAT_TRAVEL_H
#define IXSTAT_TRAVEL_H

#include "cmd/top/feed.h"

/* To the next interval, if there is one. */
void travel_on(struct feed *feed, const struct selection *shown);

/* By about so much, and at least an interval; at most to --from or --to. */
void travel_back(struct feed *feed, const struct selection *shown, uint64_t ns);
void travel_ahead(struct feed *feed, const struct selection *shown, uint64_t ns);

#endif
