/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel counts for itself, and ixstat only reads. */
#ifndef IXS_USAGE_H
#define IXS_USAGE_H

#include <linux/sched.h>

#include "lib/counts.h"

/* A task's totals, as last read. */
struct ixs_usage {
	u64 run_ns, sys_ns, lat_ns;
	u64 minf, mjf;
};

void ixs_usage_start(struct ixs_usage *usage, struct task_struct *task);

/* Adds to @counts what the task has used since. Any context. */
void ixs_usage_update(struct ixs_usage *usage, struct task_struct *task, u64 unqueued_ns,
		      struct ixs_live_counts *counts);

#endif
