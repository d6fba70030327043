/* SPDX-License-Identifier: GPL-2.0-only */
/* The loaded module, as the source of a trace. */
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
	bool has_stacks;
};

/* The usual size of a buffer, or less if that many would take over half of a user's quota. */
uint32_t tracer_share(uint32_t nr_traces);

bool tracer_open(struct tracer *tracer, const struct ixstat_trace_request *request);

/* For a child, just before its exec. Returns 0 or an errno. */
int tracer_join(const struct tracer *tracer);

/* Never waits. It gets @size bytes of whole records, and none only at the end or on failure. */
bool tracer_read(struct tracer *tracer, size_t *size);

/* Never waits. The bytes are for the namer alone, as they may hold secrets. */
size_t tracer_read_stacks(const struct tracer *tracer, uint8_t *bytes, size_t size);

/* With a @lead of 0 it unmutes. Returns false if the thread has gone. */
bool tracer_mute(const struct tracer *tracer, uint32_t tid, uint32_t lead);

/* After this, read until the end. */
bool tracer_stop(const struct tracer *tracer);
void tracer_close(struct tracer *tracer);

#endif
