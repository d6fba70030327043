/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stands between a decoder and its sink, and fills the gaps of muted threads with inferred
 * calls. It uses only the stream, so a recording gives the same result as the live run.
 */
#ifndef IXSTAT_LEADS_INFERENCE_H
#define IXSTAT_LEADS_INFERENCE_H

#include "trace/decoder.h"
#include "trace/leads/threads.h"

struct inference;

/*
 * Returns a decoder for @sink. Sets *@inference, to NULL unless the trace may have @gaps.
 * The call histories, and the events that wait, get @history_bytes each. 0 is the default.
 */
struct trace_decoder *inference_start(struct inference **inference, struct trace_sink *sink, bool gaps,
				      uint64_t history_bytes);

struct thread_table *inference_threads(struct inference *inference);

/* After the decoder has finished. Delivers what is left, completes @status and frees it. Takes NULL. */
void inference_finish(struct inference *inference, struct trace_status *status);

#endif
