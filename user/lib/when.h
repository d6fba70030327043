/* SPDX-License-Identifier: GPL-2.0-only */
/* A point in a recording, as --from and --to name it. lib/parse.h reads it. */
#ifndef IXSTAT_WHEN_H
#define IXSTAT_WHEN_H

#include <stdbool.h>
#include <stdint.h>

struct when {
	enum { WHEN_UNSET, WHEN_UTC, WHEN_LOCAL, WHEN_TIME_OF_DAY, WHEN_AFTER_START,
	       WHEN_BEFORE_END } kind;
	uint64_t ns;
	uint64_t vague_ns;	/* 10:00:05 stands for all of that second */
};

/* In a recording with these ends, from a zone so many seconds east. */
uint64_t when_resolve(const struct when *when, uint64_t first_ns, uint64_t last_ns,
		      int64_t utc_offset);

#endif
