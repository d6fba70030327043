/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a trace's events into a plan's workers and steps. */
#ifndef IXSTAT_REPLAY_SCRIPT_H
#define IXSTAT_REPLAY_SCRIPT_H

#include "cmd/replay/plan.h"

/* Calls that have yet to become steps. */
struct fold {
	struct act act;
	struct worker *worker;
	uint64_t count, began_ns, ended_ns;
};

struct script {
	struct trace_sink sink;
	struct plan *plan;
	uint64_t max_workers, living;
	void *names, *files, *workers, *crews;
	struct fold first_half;	/* of an alternating fold, if it has a count */
};

/* Its sink exits if more than @max_workers live at once. */
void script_init(struct script *script, struct plan *plan, uint64_t max_workers);
void script_free(struct script *script);

#endif
