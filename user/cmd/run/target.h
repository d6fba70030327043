/* SPDX-License-Identifier: GPL-2.0-only */
/* A process or a job that is running already. Failures exit with a message. */
#ifndef IXSTAT_TARGET_H
#define IXSTAT_TARGET_H

#include <stdbool.h>
#include <stdint.h>

struct target {
	const char *job;	/* its full name, or NULL for a process */
	uint32_t pid;		/* of a job, any one */
	uint32_t cgroup_depth;	/* of a job's top cgroup */
	int fd;			/* readable once that process has exited */
};

void target_find_process(struct target *target, uint32_t pid);

/* By any name that --job takes in the views. */
void target_find_job(struct target *target, const char *name);

/* Never waits. A job has ended when none of its processes is left. */
bool target_has_ended(struct target *target);

#endif
