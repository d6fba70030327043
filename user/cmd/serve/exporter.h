/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows the module for the metrics and for the limits, for months on end. */
#ifndef IXSTAT_SERVE_EXPORTER_H
#define IXSTAT_SERVE_EXPORTER_H

#include "cmd/serve/checker.h"
#include "cmd/serve/exposition.h"
#include "source/source.h"

/* Set what metrics_init() wants and the checker's log, and then call exporter_start(). */
struct exporter {
	struct metrics metrics;
	struct limit_checker checker;
	/* Scrapes come at any time and need no process rows, but limits need even steps. */
	struct source for_metrics, for_limits;
	uint64_t next_count_ns, next_step_ns;
	uint64_t next_user_count_ns;	/* until then, a user's scrape gets the counts as they are */
};

void exporter_start(struct exporter *exporter, uint64_t now_ns);

/* Does what is due by @now_ns, and returns when to call it again at the latest. */
uint64_t exporter_run(struct exporter *exporter, uint64_t now_ns);

/* For a user or EVERYONE, with the counts of this moment. The caller frees its data. */
struct buffer exporter_scrape(struct exporter *exporter, uint32_t uid, uint64_t now_ns);

#endif
