/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Numbers, sizes, percentages and times, as people type them.
 *
 * A take_ function reads from *@text, and moves it past what it read. A parse_ function
 * reads all of @text, or fails with a usage error that names @what, such as "--linger".
 * Units may be in any letter case, and may follow a space.
 */
#ifndef IXSTAT_PARSE_H
#define IXSTAT_PARSE_H

#include "lib/util.h"

/* Digits alone. */
bool take_number(const char **text, uint64_t max, uint64_t *number);
bool parse_number(const char *what, const char *text, uint64_t least, uint64_t most,
		  uint64_t *number);

/* Whether all of @text is digits for at most @max. It notes no error, and @text may be NULL. */
bool is_number(const char *text, uint64_t max, uint64_t *number);

/*
 * Both read 1500, 1,500, 2k, 64MB, 64 MiB or 512 bytes. MB is always 1000 * 1000, and MiB
 * 1024 * 1024. M alone is the first in an amount, which may count anything, and the second
 * in a size, as it is for dd. A size with no unit is multiplied by @bare_unit.
 */
bool take_amount(const char **text, uint64_t *amount);
bool take_size(const char **text, uint64_t bare_unit, uint64_t *bytes);

/* It must be above 0. */
bool parse_size(const char *what, const char *text, uint64_t bare_unit, uint64_t *bytes);

/* Such as 250ms, 90s, 5m, 1.5 hours or 7d. A number with no unit is in seconds. */
bool take_duration(const char **text, uint64_t *ns);
bool parse_duration(const char *what, const char *text, uint64_t least_ns, uint64_t *ns);

/* Such as 10% or 0.5%, which give 10 and 0.5. The sign is needed, since 0.5 could mean half. */
bool parse_percent(const char *what, const char *text, double *percent);

/* A point in a recording, as --from and --to name it. */
struct when {
	enum { WHEN_UNSET, WHEN_UTC, WHEN_LOCAL, WHEN_TIME_OF_DAY, WHEN_AFTER_START,
	       WHEN_BEFORE_END } kind;
	uint64_t ns;
	uint64_t vague_ns;	/* 10:00:05 stands for all of that second */
};

/* Such as 14:30, 2027-01-31 14:30:05, @1801405805, +90s or -2h. */
bool parse_when(const char *what, const char *text, struct when *when);

/* Returns the time since 1970 that it means in a recording with these ends and this time zone. */
uint64_t when_resolve(const struct when *when, uint64_t first_ns, uint64_t last_ns,
		      int64_t utc_offset);

#endif
