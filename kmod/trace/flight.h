/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Remembers when each request of AIO or io_uring was submitted. Any thread may see it
 * complete. The table has no lock, and gives up its oldest entries when it is full, so a
 * request may go untimed.
 */
#ifndef IXS_FLIGHT_H
#define IXS_FLIGHT_H

#include "trace/trace.h"

int ixs_flights_init(struct ixs_trace *trace);

/* @key is not 0. May return NULL. */
struct ixs_flight *ixs_flight_begin(struct ixs_trace *trace, u64 key, u64 now, u64 value);

/* The result is all zeros if the request is not known. */
struct ixs_flight ixs_flight_end(struct ixs_trace *trace, u64 key);

static inline void ixs_flight_note(const struct ixs_flight *flight, struct ixs_traced_call *call, u64 now)
{
	if (flight->key && now > flight->began)
		call->notes[IXSTAT_NOTE_FLIGHT_NS] = (now - flight->began) * IXSTAT_TICK_NS;
}

#endif
