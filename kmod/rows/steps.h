/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Slurm removes the cgroup of each step of a job when the step ends. If its rows
 * expired then, a long job's totals would lack all but its latest steps.
 */
#ifndef IXS_STEPS_H
#define IXS_STEPS_H

#include <linux/kernfs.h>

static inline bool ixs_cgroup_is_removed(const struct kernfs_node *cgroup)
{
	return atomic_read(&cgroup->active) < 0;	/* kernfs has deactivated it */
}

/* Whether @cgroup is in a numbered step, such as step_0, of a job that is still there. */
bool ixs_is_step_of_running_job(struct kernfs_node *cgroup);

#endif
