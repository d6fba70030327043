/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes up the calls of a gap. Their number and their bytes are always exactly the gap's. */
#ifndef IXSTAT_LEADS_SYNTHESIZE_H
#define IXSTAT_LEADS_SYNTHESIZE_H

#include "trace/leads/threads.h"

struct synthesizer {
	const struct thread_table *threads;
	struct trace_sink *sink;
	uint64_t inferred, unplaced;
};

/* @patterns must add up to the gap's sums. */
void synthesize_from_patterns(struct synthesizer *synthesizer, struct tracked_thread *thread,
			      const struct trace_gap *gap, const struct call_pattern *patterns);

/* Makes calls of equal size. They get a file only if just one open file is possible. */
void synthesize_evenly(struct synthesizer *synthesizer, struct tracked_thread *thread,
		       const struct trace_gap *gap);

#endif
