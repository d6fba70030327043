/* SPDX-License-Identifier: GPL-2.0-only */
/* The host on which something was seen, and its date and time there. */
#ifndef IXSTAT_MOMENT_H
#define IXSTAT_MOMENT_H

#include <stdint.h>

struct moment {
	const char *host;	/* interned, and hostile */
	uint64_t wall_ns;	/* since 1970 */
	int64_t utc_offset;	/* in seconds east */
};

struct moment moment_now(void);

/* In its own time zone, as "%T" or "%F %T". */
#define MOMENT_SIZE	40
void format_clock(char *out, const struct moment *moment);
void format_date(char *out, const struct moment *moment);

/* RFC 3339, in UTC, to the millisecond. */
void format_timestamp(char *out, const struct moment *moment);

#endif
