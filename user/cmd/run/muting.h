/* SPDX-License-Identifier: GPL-2.0-only */
/* For --leads: of the threads that repeat one loop, it mutes all but one, the lead. */
#ifndef IXSTAT_MUTING_H
#define IXSTAT_MUTING_H

#include "source/tracer.h"
#include "trace/leads/threads.h"

/* Call it after each read of the trace. */
void muting_update(struct thread_table *threads, const struct tracer *tracer);

#endif
