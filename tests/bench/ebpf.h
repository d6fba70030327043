/* SPDX-License-Identifier: GPL-2.0-only */
/* What the eBPF peer keeps, and its loader reads. */
#ifndef BENCH_EBPF_H
#define BENCH_EBPF_H

#include <linux/types.h>

#include "ixstat.h"

#define NR_KEPT		(IXSTAT_HERD_WOKEN + 1)
#define MAX_MOUNTS	256

enum way { READ, WRITE };

/* As in the module, reads and writes are the sums of their histograms. */
struct counts {
	__u64 of[NR_KEPT];
	__u64 sizes[2][IXSTAT_SIZE_BINS];
};

/* Sent to the loader at a task's last switch. */
struct exit_record {
	struct counts counts;
	__u32 tid, pid;
	char comm[16];
};

struct cpu {
	__u64 of[NR_KEPT];
	__u64 minf_before, mjf_before;	/* the running task's faults when it came in */
	__u32 running;			/* its place in the pool */
};

struct mount_key {
	__u64 cgroup;
	__u64 dev;	/* 0 if unknown */
};

#endif
