/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sleep on a futex or in a file call. It is timed on a clock of the task's own,
 * which stands still while the task waits for a CPU. So a sleep ends at the
 * wake-up, although nothing of ours runs then.
 */
#ifndef IXS_WAIT_H
#define IXS_WAIT_H

#include <linux/sched.h>
#include <linux/sched/clock.h>

#include "lib/counts.h"

/* The counter for what @task, which has blocked, sleeps in, or IXS_NO_WAIT. */
u8 ixs_wait_of(struct task_struct *task);

static __always_inline u64 ixs_wait_clock(u64 now, u64 queued_at, u64 run_delay)
{
	return (queued_at ?: now) - run_delay;
}

/* CPUs' clocks may differ a little. */
static __always_inline u64 ixs_elapsed(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

#endif
