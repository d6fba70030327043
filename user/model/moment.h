/* SPDX-License-Identifier: GPL-2.0-only */
/* The host on which something was seen, and its date and time there. */
#ifndef IXSTAT_MOMENT_H
#define IXSTAT_MOMENT_H

#include "lib/words.h"

struct moment {
	const char *host;	/* interned, and hostile */
	uint64_t wall_ns;	/* since 1970 */
	int64_t utc_offset;	/* in seconds east */
};

struct moment moment_now(void);

/* In its own time zone, as "%T" or "%F %T". */
struct words clock_words(const struct moment *moment);
struct words date_words(const struct moment *moment);

/* RFC 3339, in UTC, to the millisecond. */
struct words timestamp_words(const struct moment *moment);

#endif
