// SPDX-License-Identifier: GPL-2.0-only
/*
 * Contended kernel locks. These probes also fire for ixstat's own locks, in the
 * middle of its other probes, so they take none and never refresh a tally.
 */
#include <linux/sched.h>
#include <trace/events/lock.h>

#include "probes/probes.h"

/* Any context. */
static notrace void on_contention(void *data, void *lock, unsigned int flags)
{
	enum ixstat_counter counter = flags & (LCB_F_READ | LCB_F_WRITE) ? IXSTAT_SRW : IXSTAT_SMTX;
	struct ixs_tally *tally = NULL;
	bool again = false;

	preempt_disable_notrace();
	if (ixs_by_task() && ixs_cpu_placed(ixs_probe_cpu(data)))
		tally = ixs_probe_cpu(data)->tally;
	/* A mutex fires each time that its waiter turns from spinning to sleeping, or back. */
	if (tally && (flags & LCB_F_MUTEX)) {
		again = tally->contended == (u32)(unsigned long)lock;
		tally->contended = (unsigned long)lock;
	}
	if (!again) {
		this_cpu_inc(ixs_cpus->counts[counter]);
		if (tally)
			ixs_add(&tally->counts.of[counter], 1);
	}
	preempt_enable_notrace();
}

/* Any context. Only the task that waits for a mutex ends that wait. */
static notrace void on_acquired(void *data, void *lock, int result)
{
	struct ixs_tally *tally;

	preempt_disable_notrace();
	tally = ixs_probe_cpu(data)->tally;
	if (ixs_by_task() && tally->contended == (u32)(unsigned long)lock)
		tally->contended = 0;
	preempt_enable_notrace();
}

int ixs_probe_locks(void)
{
	if (!IS_ENABLED(HAVE_CONTENTION_TRACEPOINTS)) {
		pr_notice("smtx and srw are not measured\n");
		ixs_measured &= ~(BIT_ULL(IXSTAT_SMTX) | BIT_ULL(IXSTAT_SRW));
		return 0;
	}
	return ixs_hook(contention_end, on_acquired) ?: ixs_hook(contention_begin, on_contention);
}
