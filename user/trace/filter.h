/* SPDX-License-Identifier: GPL-2.0-only */
/* A sink in front of another. The functions below pass an event on unchanged. */
#ifndef IXSTAT_TRACE_FILTER_H
#define IXSTAT_TRACE_FILTER_H

#include "lib/util.h"
#include "trace/event.h"

struct trace_filter {
	struct trace_sink sink, *next;
};

static inline struct trace_sink *next_sink(struct trace_sink *sink)
{
	return container_of(sink, struct trace_filter, sink)->next;
}

static inline void pass_begin(struct trace_sink *sink, struct trace_thread *thread)
{
	next_sink(sink)->begin(next_sink(sink), thread);
}

static inline void pass_call(struct trace_sink *sink, const struct trace_call *call)
{
	next_sink(sink)->call(next_sink(sink), call);
}

static inline void pass_end(struct trace_sink *sink, struct trace_thread *thread)
{
	next_sink(sink)->end(next_sink(sink), thread);
}

#endif
