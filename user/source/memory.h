/* SPDX-License-Identifier: GPL-2.0-only */
/* How much memory ixstat run may take, since it shares its limits with the job. */
#ifndef IXSTAT_MEMORY_H
#define IXSTAT_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

struct memory_plan {
	uint32_t buffer_bytes;	/* a power of two */
	uint32_t frame_bytes;	/* of a recording */
	uint64_t history_bytes;	/* for --leads */
	uint64_t row_bytes;
	uint64_t naming_bytes;	/* 0: no stacks */
};

/* The tightest limit of the cgroups that hold the process with this /proc directory, or UINT64_MAX. */
uint64_t memory_cgroup_limit(const char *proc);

/*
 * What one of @sharers processes may take. They divide the cgroups' limit and the machine's
 * memory among them, but each has its own resource limits.
 */
uint64_t memory_limit(uint32_t sharers);

/* Shares out an eighth of @limit. The buffer is smaller than was asked for if it must be. */
struct memory_plan memory_plan(uint64_t limit, uint32_t buffer_bytes, bool leads);

/* Gives a third of what the rows had to stacks, unless that is too little to name any. */
void memory_plan_stacks(struct memory_plan *plan);

/* Has the kernel kill this process before any other. Its children would inherit that. */
void memory_offer_self(void);

#endif
