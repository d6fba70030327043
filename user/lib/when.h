/* SPDX-License-Identifier: GPL-2.0-only */
/* Times and durations, as people type them. */
#ifndef IXSTAT_RECORD_WHEN_H
#define IXSTAT_RECORD_WHEN_H

#include <stdbool.h>
#include <stdint.h>

struct when {
	enum { WHEN_UNSET, WHEN_UTC, WHEN_LOCAL, WHEN_TIME_OF_DAY, WHEN_AFTER_START,
	       WHEN_BEFORE_END } kind;
	uint64_t ns;
	uint64_t vague_ns;	/* 10:00:05 stands for all of that second */
};

/* Such as 90, 1.5h or 7d. */
bool parse_duration(const char *text, uint64_t *ns);
bool parse_when(const char *text, struct when *when);

/* In a recording with these ends, from a zone so many seconds east. */
uint64_t when_resolve(const struct when *when, uint64_t first_ns, uint64_t last_ns,
		      int64_t utc_offset);

#endif
