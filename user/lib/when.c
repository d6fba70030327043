// SPDX-License-Identifier: GPL-2.0-only
#include "lib/util.h"
#include "lib/when.h"

/* Finds the last such time of day in the recording, or else the one nearest to it. */
static uint64_t find_time_of_day(const struct when *when, uint64_t first_ns, uint64_t last_ns,
				 uint64_t offset_ns)
{
	uint64_t back_ns = ((last_ns + offset_ns) % NS_PER_DAY + NS_PER_DAY - when->ns) % NS_PER_DAY;
	uint64_t length_ns = last_ns - first_ns;

	if (back_ns > length_ns && back_ns - length_ns > NS_PER_DAY - back_ns)
		return last_ns + NS_PER_DAY - back_ns;
	return less(last_ns, back_ns);
}

uint64_t when_resolve(const struct when *when, uint64_t first_ns, uint64_t last_ns,
		      int64_t utc_offset)
{
	uint64_t offset_ns = utc_offset * NS_PER_SECOND;

	switch (when->kind) {
	case WHEN_LOCAL:
		return when->ns - offset_ns;
	case WHEN_TIME_OF_DAY:
		return find_time_of_day(when, first_ns, last_ns, offset_ns);
	case WHEN_AFTER_START:
		return first_ns + when->ns;
	case WHEN_BEFORE_END:
		return less(last_ns, when->ns);
	default:
		return when->ns;
	}
}
