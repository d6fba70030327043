/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks jobs against the limits, and reports each breach and its end, in a log and as a metric. */
#ifndef IXSTAT_SERVE_CHECKER_H
#define IXSTAT_SERVE_CHECKER_H

#include <stdio.h>

#include "analysis/limit.h"
#include "cmd/serve/metrics.h"

/* The rows that it reads, and how often. */
#define CHECKER_KINDS	(BIT(IXSTAT_KIND_PROCESS) | BIT(IXSTAT_KIND_CGROUP) | BIT(IXSTAT_KIND_MOUNT))
#define CHECKER_STEP_NS	NS_PER_SECOND

/* It is tracked from its first second, and reported once it has lasted for the limit's time. */
struct breach {
	const struct limit *limit;
	struct label whose;	/* the job and its owner, and the mount if the limit is by mount */
	bool over;		/* in the current step */
	uint64_t count, over_ns, calm_ns;
	double peak_rate;

	struct series *series;	/* NULL until it is reported */
	struct label where, worst;	/* the busiest mount and process */
};

/* Its texts are interned. */
struct breach_key {
	const char *limit, *job, *mount;
	uint64_t uid, mntns;
};

struct limit_checker {
	FILE *log;
	struct metrics *metrics;

	MAP(struct breach_key, struct breach) breaches;
	struct list limits;
};

/*
 * Replaces its limits with @limits, which it takes over. Breaches of unchanged
 * limits go on, and the others end for this @reason.
 */
void checker_set_limits(struct limit_checker *checker, struct list *limits, const char *reason);

/* Checks what has risen in the ledger over @interval_ns. */
void checker_check(struct limit_checker *checker, const struct ledger *ledger, uint64_t interval_ns);

/* For intern_sweep(). */
void checker_mark(const struct limit_checker *checker);

/* Ends every breach. */
static inline void checker_stop(struct limit_checker *checker)
{
	checker_set_limits(checker, &(struct list){}, "stopped");
}

#endif
