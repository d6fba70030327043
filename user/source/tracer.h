/* SPDX-License-Identifier: GPL-2.0-only */
/* The loaded module, as the source of a trace. Failures exit with a message. */
#ifndef IXSTAT_TRACER_H
#define IXSTAT_TRACER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ixstat_trace.h"

/* The module wakes nobody, so read about this often. */
#define TRACER_POLL_MS		20

struct tracer {
	int fd;		/* closes on exec */
	uint8_t *records;
	size_t capacity;
};

/* The usual size of a buffer, or less if that many would take over half of a user's quota. */
uint32_t tracer_share(uint32_t nr_traces);

void tracer_open(struct tracer *tracer, const struct ixstat_trace_request *request);

/* For a child, just before its exec. Returns 0 or an errno. */
int tracer_join(const struct tracer *tracer);

/* Never waits. Returns how many bytes of whole records it got: 0 only at the end. */
size_t tracer_read(struct tracer *tracer);

/* With a @lead of 0 it unmutes. Returns false if the thread has gone. */
bool tracer_mute(const struct tracer *tracer, uint32_t tid, uint32_t lead);

/* Then read until the end. */
void tracer_stop(const struct tracer *tracer);
void tracer_close(struct tracer *tracer);

#endif
