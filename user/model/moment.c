// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>

#include "lib/intern.h"
#include "lib/util.h"
#include "model/moment.h"

#define SECONDS_PER_DAY	86400

struct moment moment_now(void)
{
	struct timespec now;
	struct utsname node;
	struct tm parts;

	clock_gettime(CLOCK_REALTIME, &now);
	uname(&node);
	return (struct moment){
		.host = intern(node.nodename),
		.wall_ns = now.tv_sec * NS_PER_SECOND + now.tv_nsec,
		.utc_offset = localtime_r(&now.tv_sec, &parts) ? parts.tm_gmtoff : 0,
	};
}

/* A recording may claim any offset. */
static struct tm *split(uint64_t wall_ns, int64_t utc_offset, struct tm *parts)
{
	time_t seconds = (time_t)(wall_ns / NS_PER_SECOND) + utc_offset % SECONDS_PER_DAY;

	return gmtime_r(&seconds, parts);
}

void format_clock(char *out, const struct moment *moment)
{
	strftime(out, MOMENT_SIZE, "%T", split(moment->wall_ns, moment->utc_offset, &(struct tm){}));
}

void format_date(char *out, const struct moment *moment)
{
	strftime(out, MOMENT_SIZE, "%F %T", split(moment->wall_ns, moment->utc_offset, &(struct tm){}));
}

void format_timestamp(char *out, const struct moment *moment)
{
	size_t length = strftime(out, MOMENT_SIZE, "%FT%T", split(moment->wall_ns, 0, &(struct tm){}));

	snprintf(out + length, MOMENT_SIZE - length, ".%03dZ", (int)(moment->wall_ns / 1000000 % 1000));
}
