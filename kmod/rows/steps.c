// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ctype.h>
#include <linux/limits.h>

#include "count/identity.h"
#include "rows/steps.h"

#define STEP		"/step_"
#define MAX_DEPTH	16	/* a deeper path is not Slurm's, and would be slow to look at */

bool ixs_is_step_of_running_job(struct kernfs_node *cgroup)
{
	static char path[PATH_MAX];	/* there is one collector */
	const char *at;

	if (ixs_cgroup_depth(cgroup, MAX_DEPTH) == MAX_DEPTH)
		return false;
	ixs_cgroup_path(cgroup, path);
	at = strstr(path, STEP);
	if (!at || at == path || !isdigit(at[strlen(STEP)]))
		return false;
	for (; at; at = strchr(at + 1, '/'))
		cgroup = ixs_cgroup_parent(cgroup);
	return !ixs_cgroup_is_removed(cgroup);
}
