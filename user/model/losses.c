// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "ixstat.h"
#include "lib/util.h"
#include "model/losses.h"

const char *explain_limits(uint32_t limits)
{
	static const char *const words[IXSTAT_NR_LIMITS] = {
		[IXSTAT_LIMIT_MAX_TASKS] = "max_tasks",
		[IXSTAT_LIMIT_MAX_PROCESSES] = "max_processes",
		[IXSTAT_LIMIT_MAX_CGROUPS] = "max_cgroups",
		[IXSTAT_LIMIT_MAX_MOUNTS] = "max_mounts",
		[IXSTAT_LIMIT_RESERVE] = "a burst used up the module's reserve",
		[IXSTAT_LIMIT_MEMORY] = "the node was out of memory",
	};
	static char text[256];
	size_t length = 0;

	for (int limit = 0; limit < IXSTAT_NR_LIMITS; limit++) {
		const char *before = length ? ", and " : "";

		if (limit < IXSTAT_LIMIT_RESERVE)
			before = length ? " and " : "raise the module's ";
		if (limits & BIT(limit))
			length += snprintf(text + length, sizeof(text) - length, "%s%s", before,
					   words[limit]);
	}
	return length ? text : "the module did not say which limit was hit";
}
