/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides which threads are muted, and which stand for them. */
#ifndef IXSTAT_MUTING_H
#define IXSTAT_MUTING_H

#include "source/tracer.h"
#include "trace/leads/threads.h"

/* After each read of the trace. */
void muting_update(struct thread_table *threads, const struct tracer *tracer);

#endif
