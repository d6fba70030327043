// SPDX-License-Identifier: GPL-2.0-only
#include <sys/resource.h>
#include <unistd.h>

#include "ixstat_trace.h"
#include "lib/intern.h"
#include "lib/mountinfo.h"
#include "lib/parse.h"
#include "lib/text.h"
#include "lib/util.h"
#include "source/memory.h"

#define SHARE_OF_LIMIT	8
/*
 * Each byte of the buffer costs this many at most: the module's copy and ours, the
 * calls and names that have been decoded from it, and a recording's frame.
 */
#define BUFFER_COST	11
#define BUFFER_SHARE	16
#define LEAST_ROW_BYTES	(256 << 10)

/* What follows @prefix in the file. A word such as "max", or no such line, is no limit. */
static uint64_t read_limit(const char *directory, const char *name, const char *prefix)
{
	char *value = line_after(intern_printf("%s/%s", directory, name), prefix);
	const char *text = value;
	uint64_t limit;

	if (!text || !take_number(&text, UINT64_MAX, &limit))
		limit = UINT64_MAX;
	free(value);
	return limit;
}

/* Past memory.high a job is not killed, but it is slowed until it frees memory. */
static uint64_t limit_of(const char *directory, bool v1)
{
	/* This one takes in the ancestors that a container hides. */
	if (v1)
		return read_limit(directory, "memory.stat", "hierarchical_memory_limit ");
	return min_u64(read_limit(directory, "memory.max", ""), read_limit(directory, "memory.high", ""));
}

/* Of @cgroup and its ancestors, as far as this mount shows them. */
static uint64_t limit_in_mount(const struct mount *mount, const char *cgroup, bool v1)
{
	const char *root = mount->root, *target = mount->target;
	size_t length = strcmp(root, "/") != 0 ? strlen(root) : 0;
	uint64_t limit = UINT64_MAX;
	char *directory = NULL;

	if (strncmp(cgroup, root, length) != 0 || (cgroup[length] && cgroup[length] != '/'))
		return limit;
	say(&directory, "%s%s/", target, cgroup + length);
	for (char *slash; (slash = strrchr(directory + strlen(target), '/'));) {
		*slash = '\0';
		limit = min_u64(limit, limit_of(directory, v1));
	}
	free(directory);
	return limit;
}

static uint64_t limit_in_hierarchy(const struct list *mounts, const char *cgroup, bool v1)
{
	const struct mount *mount;
	uint64_t limit = UINT64_MAX;

	list_for_each(mount, mounts)
		if (!strcmp(mount->type, v1 ? "cgroup" : "cgroup2") &&
		    (!v1 || is_listed(mount->options, "memory")))
			limit = min_u64(limit, limit_in_mount(mount, cgroup, v1));
	return limit;
}

uint64_t memory_cgroup_limit(const char *proc)
{
	FILE *file = fopen(intern_printf("%s/mountinfo", proc), "re");
	struct list mounts = {};
	uint64_t limit = UINT64_MAX;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return limit;
	mountinfo_read(file, &mounts);
	fclose(file);
	file = fopen(intern_printf("%s/cgroup", proc), "re");
	/* Each line is NUMBER:CONTROLLERS:PATH, and that of cgroup v2 has no controllers. */
	while (file && getline(&line, &size, file) > 0) {
		char *path = line, *controllers;

		line[strcspn(line, "\n")] = '\0';
		strsep(&path, ":");
		controllers = strsep(&path, ":");
		if (path && (!*controllers || is_listed(controllers, "memory")))
			limit = min_u64(limit, limit_in_hierarchy(&mounts, path, *controllers));
	}
	free(line);
	if (file)
		fclose(file);
	list_free(&mounts);
	return limit;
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

void memory_offer_self(void)
{
	FILE *file = fopen("/proc/self/oom_score_adj", "we");

	if (!file)
		return;
	fputs("1000", file);
	fclose(file);
}
