/* SPDX-License-Identifier: GPL-2.0-only */
/* Measures what system calls, context switches and copies cost on this node. */
#ifndef IXSTAT_SOURCE_CALIBRATE_H
#define IXSTAT_SOURCE_CALIBRATE_H

#include <stdbool.h>

#include "model/node.h"

/* Call it before a trace is opened, because a trace slows every system call. */
void node_measure(struct node_facts *node);

/* Adds timing_ns to those results, from a short trace. Fails if it is not permitted to trace. */
bool node_measure_tracer(struct node_facts *node);

#endif
