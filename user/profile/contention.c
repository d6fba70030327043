// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "profile/figures.h"

#define LEAST_USES		8
#define MOST_SLEEPS_PER_HANDOFF	8
/* Two threads that take turns look just like two that share a lock. */
#define LEAST_CONTENDERS	3
/* A longer sleep, while no other runs, is taken for idleness. */
#define LONGEST_HOLD_NS		10e6
/* Of all wake-ups. The first of four threads to get an unfair lock sends a third. */
#define FEEDER_SHARE		0.36

/*
 * Threads that share a lock both sleep on it and hand it on. A pool's workers
 * mostly sleep, and what feeds them mostly wakes.
 */
void contention_add(struct contention *sum, const struct counts *thread)
{
	const uint64_t *of = thread->of;
	uint64_t woken = of[IXSTAT_FUTEX_WOKEN] - of[IXSTAT_HERD_WOKEN];
	uint64_t sleeps = of[IXSTAT_LCK_NS] ? of[IXSTAT_CSW] - of[IXSTAT_ICSW] : 0;
	uint64_t handoffs = min_u64(woken, sleeps), cpu_ns = of[IXSTAT_USR_NS] + of[IXSTAT_SYS_NS];

	sum->users += max_u64(woken, sleeps) >= LEAST_USES;
	sum->sleeps += of[IXSTAT_CSW] - of[IXSTAT_ICSW];
	sum->wake_calls += of[IXSTAT_FUTEX_WAKES] - of[IXSTAT_HERDS];
	sum->woken += woken;
	if (woken >= LEAST_USES && (!sum->feeder_woken || of[IXSTAT_LCK_NS] < sum->feeder_waited_ns)) {
		sum->feeder_woken = woken;
		sum->feeder_waited_ns = of[IXSTAT_LCK_NS];
	}
	if (handoffs < LEAST_USES || sleeps / MOST_SLEEPS_PER_HANDOFF > handoffs)
		return;
	sum->threads++;
	sum->handoffs += handoffs;
	sum->waited_ns += of[IXSTAT_LCK_NS];
	sum->cpu_ns += cpu_ns;
	sum->most_cpu_ns = max_u64(sum->most_cpu_ns, cpu_ns);
}

/* The others run by turns for much of the time that each waits. */
static bool holder_computes(const struct contention *sum)
{
	return sum->cpu_ns - sum->most_cpu_ns >= sum->waited_ns / sum->threads / 2;
}

/*
 * With each hand-off goes a sleep that no futex ended. Nearly every wake finds a
 * sleeper, unlike that of the mutex which a pool's worker releases on waking.
 */
static bool holder_sleeps(const struct contention *sum)
{
	return sum->sleeps >= 2 * sum->woken - sum->woken / 4 &&
	       sum->woken >= sum->wake_calls - sum->wake_calls / 8;
}

static bool has_feeder(const struct contention *sum)
{
	return (double)sum->feeder_woken > FEEDER_SHARE * (double)sum->woken &&
	       sum->feeder_waited_ns < sum->waited_ns / sum->threads / 4;
}

double contention_ns(const struct contention *sum)
{
	if (sum->users < LEAST_CONTENDERS || sum->threads < 2 ||
	    !(holder_computes(sum) || (holder_sleeps(sum) && !has_feeder(sum))))
		return 0;
	return MIN((double)sum->waited_ns, (double)sum->threads * (double)sum->cpu_ns +
					   (double)sum->handoffs * LONGEST_HOLD_NS);
}
