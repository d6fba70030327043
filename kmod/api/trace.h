/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace's descriptor: who may have one, and what reading it does. */
#ifndef IXS_API_TRACE_H
#define IXS_API_TRACE_H

#include "ixstat_trace.h"

struct ixs_reader;
struct path;

/* Returns the descriptor. @device is where the reader found /dev/iostat. */
int ixs_trace_start(const struct ixs_reader *reader, const struct path *device,
		    const struct ixstat_trace_request __user *request);

/* At unload, before the other probes go. */
void ixs_traces_exit(void);

#endif
