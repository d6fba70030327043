/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a process's time on futexes was spent on locks. Only its threads' own counts tell. */
#ifndef IXSTAT_CONTENTION_H
#define IXSTAT_CONTENTION_H

#include "model/row.h"
#include "util.h"

/* A longer sleep is taken for idleness. */
#define LONGEST_LOCK_WAIT_NS	10000000
#define MOST_SLEEPS_PER_HANDOFF	8

struct contention {
	uint64_t threads, handoffs, waited_ns;
};

/*
 * Threads that share a lock both sleep on it and hand it on. A pool's workers
 * only sleep, and what feeds them only wakes.
 */
static inline void contention_add(struct contention *sum, const struct counts *thread)
{
	const uint64_t *of = thread->of;
	uint64_t wakes = of[IXSTAT_FUTEX_WOKEN] - of[IXSTAT_HERD_WOKEN];
	uint64_t sleeps = of[IXSTAT_CSW] - of[IXSTAT_ICSW];
	uint64_t handoffs = min_u64(wakes, sleeps);

	if (!handoffs || !of[IXSTAT_LCK_NS] || sleeps / MOST_SLEEPS_PER_HANDOFF > handoffs)
		return;
	sum->threads++;
	sum->handoffs += handoffs;
	sum->waited_ns += min_u64(of[IXSTAT_LCK_NS], handoffs * LONGEST_LOCK_WAIT_NS);
}

#endif
