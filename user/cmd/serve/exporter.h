/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows the module for the metrics and for the limits, for months on end. */
#ifndef IXSTAT_SERVE_EXPORTER_H
#define IXSTAT_SERVE_EXPORTER_H

#include "cmd/serve/page.h"
#include "cmd/serve/warden.h"
#include "source/source.h"

/* Set what metrics_init() wants and the warden's log, and then call exporter_start(). */
struct exporter {
	struct metrics metrics;
	struct warden warden;
	/* Two, since scrapes come at any time and need no processes, while limits need even steps. */
	struct source counted, judged;
	uint64_t next_count_ns, next_step_ns;
	uint64_t next_user_count_ns;	/* until then, a user's scrape gets the counts as they are */
};

void exporter_start(struct exporter *exporter, uint64_t now_ns);

/* Does what is due by @now_ns, and returns when to call it again at the latest. */
uint64_t exporter_run(struct exporter *exporter, uint64_t now_ns);

/* For a user or EVERYONE, with the counts of this moment. The caller frees its data. */
struct buffer exporter_page(struct exporter *exporter, uint32_t uid, uint64_t now_ns);

void exporter_free(struct exporter *exporter);

#endif
