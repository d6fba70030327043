// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "trace/flight.h"

#define BYTES_A_FLIGHT	256
#define MAX_FLIGHTS	8192
#define PLACES		8	/* that one key may have, side by side */

int ixs_flights_init(struct ixs_trace *trace)
{
	trace->nr_flights = min_t(u32, trace->request.buffer_bytes / BYTES_A_FLIGHT, MAX_FLIGHTS);
	trace->flights = kvcalloc(trace->nr_flights, sizeof(*trace->flights), GFP_KERNEL_ACCOUNT);
	return trace->flights ? 0 : -ENOMEM;
}

static struct ixs_flight *places_for(struct ixs_trace *trace, u64 key)
{
	return &trace->flights[hash_64(key, 32) & (trace->nr_flights - PLACES)];
}

static u64 age_order(const struct ixs_flight *flight)
{
	return READ_ONCE(flight->key) ? READ_ONCE(flight->began) : 0;
}

struct ixs_flight *ixs_flight_begin(struct ixs_trace *trace, u64 key, u64 now, u64 value)
{
	struct ixs_flight *first = places_for(trace, key), *best = first, *flight;
	u64 old;

	for (flight = first; flight < first + PLACES; flight++) {
		if (READ_ONCE(flight->key) == key) {
			best = flight;
			break;
		}
		if (age_order(flight) < age_order(best))
			best = flight;
	}
	old = READ_ONCE(best->key);
	if (cmpxchg(&best->key, old, key) != old)
		return NULL;
	WRITE_ONCE(best->began, now);
	WRITE_ONCE(best->name, value);
	return best;
}

struct ixs_flight ixs_flight_end(struct ixs_trace *trace, u64 key)
{
	struct ixs_flight *first = places_for(trace, key), *flight, found = { key };

	for (flight = first; flight < first + PLACES; flight++) {
		if (READ_ONCE(flight->key) != key)
			continue;
		found.began = READ_ONCE(flight->began);
		found.name = READ_ONCE(flight->name);
		if (cmpxchg(&flight->key, key, 0) == key)
			return found;
	}
	return (struct ixs_flight){};
}
