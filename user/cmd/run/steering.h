/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides which threads are muted, and which stand for them. */
#ifndef IXSTAT_LEADS_STEERING_H
#define IXSTAT_LEADS_STEERING_H

#include "source/tracer.h"
#include "trace/leads/cast.h"

/* After each read of the trace. */
void steer(struct cast *cast, const struct tracer *tracer);

#endif
