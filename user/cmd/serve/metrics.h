/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums a ledger's rises into series, and says how jobs, users and mounts are labelled. */
#ifndef IXSTAT_SERVE_METRICS_H
#define IXSTAT_SERVE_METRICS_H

#include "cmd/serve/series.h"
#include "lib/log.h"
#include "model/ledger.h"
#include "model/selection.h"

#define MIN_SERIES	500

/* The series of one view. A counter is in only one, so that sums are right. */
struct counter_table {
	struct series_table series;
	const char *view;
	struct list columns;	/* one for each metric */
	uint64_t counters;	/* a bit for each that they are made of */
	uint64_t measured;	/* by this load of the module */
	struct series *other;
};

/* Set the filter, the cap and linger_ns, and then call metrics_init(). */
struct metrics {
	struct selection filter;	/* what it does not take is summed under OTHER */
	struct series_room room;
	uint64_t linger_ns;

	struct counter_table by_job, by_mount;
	struct series_table breaches;	/* of[0] counts them, and those not yet over are its users */

	uint64_t start_ns;		/* since 1970 */
	bool up, config_refused;
	uint64_t reloads, nr_limits;
	struct log_status log;		/* of the breaches */
	struct meta latest;		/* zero before the first snapshot */
	uint64_t untracked, overflowed, evicted;	/* over all loads */
};

void metrics_init(struct metrics *metrics);

/* Adds what has risen in the ledger, which the caller must then settle. */
void metrics_take(struct metrics *metrics, const struct ledger *ledger);

/* Counts a breach, and shows it as going on until the caller takes a user off the result. */
struct series *metrics_breach(struct metrics *metrics, const char *limit, const struct label *whose,
			      const char *comm);

void metrics_free(struct metrics *metrics);

#endif
