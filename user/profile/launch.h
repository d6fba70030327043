/* SPDX-License-Identifier: GPL-2.0-only */
/* What a launcher of parallel jobs tells each process, in its environment. */
#ifndef IXSTAT_PROFILE_LAUNCH_H
#define IXSTAT_PROFILE_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>

struct process;

struct launch {
	/* 0 if it has no rank. An MPI launcher has more weight than the scheduler above it. */
	uint32_t weight;
	uint32_t rank;
	uint32_t nr_ranks;	/* in the whole job; 0 if unknown */
};

/* NULL stands for ixstat itself. */
struct launch launch_of_process(const struct process *process);

/* Whether it has a %r. */
bool launch_pattern_has_rank(const char *pattern);

/* Replaces %h, %r and %%, and leaves any other % alone. Interned. Fails if %r has no rank. */
const char *launch_expand(const struct launch *launch, const char *pattern);

/* How many ranks of its job may be on this node. */
uint32_t launch_most_neighbours(const struct launch *launch);

#endif
