/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace's descriptor: who may have one, and what reading it does. */
#ifndef IXS_TRACE_READER_H
#define IXS_TRACE_READER_H

#include "ixstat_trace.h"

struct ixs_reader;
struct path;

/* Returns the descriptor. @device is where the reader found /dev/iostat. */
int ixs_trace_start(const struct ixs_reader *reader, const struct path *device,
		    const struct ixstat_trace_request __user *request);

/* For the collector: gives back what no trace has needed for a while. */
void ixs_traces_rest(void);

/* At unload, before the other probes go. */
void ixs_traces_exit(void);

#endif
