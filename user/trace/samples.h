/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Joins samples with their stacks. The module gives each stack a ticket, and the named stack
 * comes under that ticket, before its sample or long after. Only the decoder uses this.
 */
#ifndef IXSTAT_SAMPLES_H
#define IXSTAT_SAMPLES_H

#include "trace/merge.h"

/* All zeros is a fresh one. */
struct samples {
	MAP(uint64_t, const struct stack_frame *) frames;
	MAP(uint64_t, const struct stack *) stacks;
	MAP(uint64_t, struct ticket) tickets;	/* that lack their sample or their stack */
	struct held_sample *first_ready, *last_ready;
};

/* These take the fields of one record. The second skips types that it does not know. */
void samples_decode(struct samples *samples, struct merge *merge, struct trace_thread *thread,
		    struct cursor *cursor, uint64_t time_ns);
void samples_decode_names(struct samples *samples, enum ixstat_record type, struct cursor *cursor);

/* Delivers those that have their stacks. */
void samples_deliver(struct samples *samples, struct merge *merge);

/* Delivers the rest, with empty stacks. Every thread must have begun. */
void samples_finish(struct samples *samples, struct merge *merge);

#endif
