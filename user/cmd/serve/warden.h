/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds jobs to the limits, and tells of each breach and its end: in a log, and as a metric. */
#ifndef IXSTAT_SERVE_WARDEN_H
#define IXSTAT_SERVE_WARDEN_H

#include <stdio.h>

#include "analysis/limit.h"
#include "cmd/serve/metrics.h"

/* The rows that it reads, and how often. */
#define WARDEN_KINDS	(BIT(IXSTAT_KIND_PROCESS) | BIT(IXSTAT_KIND_CGROUP) | BIT(IXSTAT_KIND_MOUNT))
#define WARDEN_STEP_NS	NS_PER_SECOND

struct warden {
	FILE *log;
	struct metrics *metrics;

	struct list limits;
	struct list spells;	/* of a job being over a limit */
	void *index;
};

/*
 * Takes over @limits in place of its own. Breaches go on under those that are
 * unchanged, and the others end for this @reason.
 */
void warden_adopt(struct warden *warden, struct list *limits, const char *reason);

/* Judges what has risen in the ledger over @interval_ns. */
void warden_judge(struct warden *warden, const struct ledger *ledger, uint64_t interval_ns);

/* For intern_sweep(). */
void warden_mark(const struct warden *warden);

/* Ends every breach. */
void warden_stop(struct warden *warden);

#endif
