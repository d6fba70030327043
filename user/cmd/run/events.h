/* SPDX-License-Identifier: GPL-2.0-only */
/* --events: prints a line for each event, and passes it on. */
#ifndef IXSTAT_EVENTS_H
#define IXSTAT_EVENTS_H

#include <stdio.h>

#include "trace/filter.h"

struct event_printer {
	struct trace_filter filter;
	FILE *file;
	bool json;
	bool started;
	uint64_t zero_ns;
};

void event_printer_init(struct event_printer *printer, struct trace_sink *next, FILE *file,
			bool json);

#endif
