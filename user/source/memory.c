// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ixstat_trace.h"
#include "source/cgroups.h"
#include "source/memory.h"

#define SHARE_OF_LIMIT	8
/*
 * Each byte of the buffer costs this many at most: the module's copy and ours, the
 * calls and names that have been decoded from it, and a recording's frame.
 */
#define BUFFER_COST	11
#define BUFFER_SHARE	16
#define LEAST_ROW_BYTES	(256 << 10)
#define LEAST_NAMING_BYTES	(2 << 20)

struct limit_search {
	struct cgroup_walk walk;
	uint64_t limit;
};

/* Past memory.high a job is not killed, but it is slowed until it frees memory. */
static uint64_t limit_of(const char *directory, bool v1)
{
	/* This one takes in the ancestors that a container hides. */
	if (v1)
		return cgroup_number(directory, "memory.stat", "hierarchical_memory_limit ");
	return min_u64(cgroup_number(directory, "memory.max", ""),
		       cgroup_number(directory, "memory.high", ""));
}

static void take_limit(struct cgroup_walk *walk, const char *directory, bool v1)
{
	struct limit_search *search = container_of(walk, struct limit_search, walk);

	search->limit = min_u64(search->limit, limit_of(directory, v1));
}

uint64_t memory_cgroup_limit(const char *proc)
{
	struct limit_search search = { { "memory", take_limit }, UINT64_MAX };

	cgroup_walk(&search.walk, proc, NULL);
	return search.limit;
}

static uint64_t resource_limit(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) ? UINT64_MAX : limit.rlim_cur;
}

uint64_t memory_limit(uint32_t sharers)
{
	uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

	return min_u64(min_u64(memory_cgroup_limit("/proc/self"), machine) / sharers,
		       min_u64(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)));
}

struct memory_plan memory_plan(uint64_t limit, uint32_t buffer_bytes, bool leads)
{
	struct memory_plan plan = { .buffer_bytes = buffer_bytes };
	uint64_t bytes = limit / SHARE_OF_LIMIT;

	while (plan.buffer_bytes > bytes / BUFFER_SHARE && plan.buffer_bytes > IXSTAT_TRACE_MIN_BUFFER)
		plan.buffer_bytes /= 2;
	plan.frame_bytes = plan.buffer_bytes / 8;
	bytes = max_u64(less(bytes, (uint64_t)BUFFER_COST * plan.buffer_bytes), LEAST_ROW_BYTES);
	/* The loops that are found in call histories take as much again, and so do events that wait. */
	plan.history_bytes = leads ? bytes / 6 : 0;
	plan.row_bytes = bytes - 3 * plan.history_bytes;
	return plan;
}

void memory_plan_stacks(struct memory_plan *plan)
{
	uint64_t share = plan->row_bytes / 3, buffer_bytes = ixstat_stack_buffer(plan->buffer_bytes);

	if (share < buffer_bytes + LEAST_NAMING_BYTES)
		return;
	plan->row_bytes -= share;
	plan->naming_bytes = share - buffer_bytes;
}

void memory_offer_self(void)
{
	FILE *file = fopen("/proc/self/oom_score_adj", "we");

	if (!file)
		return;
	fputs("1000", file);
	fclose(file);
}
