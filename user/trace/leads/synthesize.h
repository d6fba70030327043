/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a gap into calls. Whatever else is uncertain, their number and bytes are the gap's. */
#ifndef IXSTAT_LEADS_SYNTHESIZE_H
#define IXSTAT_LEADS_SYNTHESIZE_H

#include "trace/leads/threads.h"

struct synthesizer {
	const struct thread_table *threads;
	struct trace_sink *sink;
	uint64_t inferred, unplaced;
};

/* The calls come to the gap's sums. */
void synthesize_from_patterns(struct synthesizer *synthesizer, struct tracked_thread *thread, const struct trace_gap *gap,
			      const struct call_pattern *patterns);

/* With calls of even size, on the only file that they can have been on, or on none. */
void synthesize_evenly(struct synthesizer *synthesizer, struct tracked_thread *thread, const struct trace_gap *gap);

#endif
