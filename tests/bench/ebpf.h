/* SPDX-License-Identifier: GPL-2.0-only */
/* What the eBPF peer keeps for a task, and hands to its loader at the task's end. */
#ifndef BENCH_EBPF_H
#define BENCH_EBPF_H

#include <linux/types.h>

#include "ixstat.h"

#define NR_KEPT	(IXSTAT_OTHER_IO + 1)

enum way { READ, WRITE };

/* As in the module, reads and writes are the sums of their histograms. */
struct record {
	__u64 of[NR_KEPT];
	__u64 sizes[2][IXSTAT_SIZE_BINS];
	__u32 tid, pid;
	char comm[16];
};

#endif
