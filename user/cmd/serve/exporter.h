/* SPDX-License-Identifier: GPL-2.0-only */
/* What ixstat serve does with the counts, whoever asks for them. */
#ifndef IXSTAT_SERVE_EXPORTER_H
#define IXSTAT_SERVE_EXPORTER_H

#include "analysis/limit.h"
#include "cmd/serve/metrics.h"
#include "source/source.h"

/* checker.c: checks jobs against the limits, and reports each breach in a log and as a metric. */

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

/* exporter.c: follows the module for the metrics and for the limits, for months on end. */

/* Set what metrics_init() wants and the checker's log, and then call exporter_start(). */
struct exporter {
	struct metrics metrics;
	struct limit_checker checker;
	/* Scrapes come at any time and need no process rows, but limits need even steps. */
	struct source for_metrics, for_limits;
	uint64_t next_metrics_ns, next_limits_ns;	/* when each is due to be read */
	uint64_t next_user_read_ns;	/* until then, a user's scrape gets the counts as they are */
};

void exporter_start(struct exporter *exporter, uint64_t now_ns);

/* Does what is due by @now_ns, and returns when to call it again at the latest. */
uint64_t exporter_run(struct exporter *exporter, uint64_t now_ns);

/* For a user or EVERYONE, with the counts of this moment. The caller frees its data. */
struct buffer exporter_scrape(struct exporter *exporter, uint32_t uid, uint64_t now_ns);

#endif
