/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums a ledger's rises into series, and says how jobs, users and mounts are labelled. */
#ifndef IXSTAT_SERVE_METRICS_H
#define IXSTAT_SERVE_METRICS_H

#include "cmd/serve/series.h"
#include "lib/log.h"
#include "model/ledger.h"
#include "model/selection.h"

#define MIN_SERIES	500

/* The series of one view. Each counter is in only one table, so that sums are right. */
struct counter_table {
	struct series_table series;
	bool by_mount;
	struct list columns;	/* one for each metric */
	uint64_t counters;	/* a bit for each that they are made of */
	uint64_t measured;	/* by this load of the module */
	struct series *other;
};

/* Set the filter, the cap and linger_ns, and then call metrics_init(). */
struct metrics {
	struct selection filter;	/* what it does not take is summed under OTHER */
	struct series_quota quota;
	uint64_t linger_ns;

	struct counter_table by_job, by_mount;
	struct series_table breaches;	/* of[0] counts them, and each that goes on is a reference */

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

/* Counts a breach, and shows it as going on until the caller drops its reference to the result. */
struct series *metrics_breach(struct metrics *metrics, const char *limit, const struct label *whose,
			      const char *comm);

#endif
