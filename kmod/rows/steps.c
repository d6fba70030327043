// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ctype.h>
#include <linux/limits.h>

#include "compat/compat.h"
#include "rows/steps.h"

#define STEP	"/step_"

bool ixs_is_step_of_running_job(struct kernfs_node *cgroup)
{
	static char path[PATH_MAX];	/* there is one collector */
	int length = kernfs_path(cgroup, path, sizeof(path));
	const char *at = length > 0 && length < sizeof(path) - 1 ? strstr(path, STEP) : NULL;

	if (!at || at == path || !isdigit(at[strlen(STEP)]))
		return false;
	for (; at; at = strchr(at + 1, '/'))
		cgroup = ixs_cgroup_parent(cgroup);
	return !ixs_cgroup_is_removed(cgroup);
}
