// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>
#include <time.h>

#include "cli/cli.h"
#include "lib/util.h"
#include "lib/when.h"

/* Keeps every sum here far from overflow. */
#define MAX_SECONDS	(1ULL << 32)

/* Adds what follows a decimal point, if one is at *@text. */
static void take_fraction(const char **text, struct when *when)
{
	uint64_t unit_ns = NS_PER_SECOND;

	if (**text == '.' && isdigit((unsigned char)(*text)[1])) {
		for ((*text)++; isdigit((unsigned char)**text) && unit_ns > 1; (*text)++) {
			unit_ns /= 10;
			when->ns += (**text - '0') * unit_ns;
		}
	}
	when->vague_ns = unit_ns - 1;
}

static bool take_decimal(const char **text, struct when *when)
{
	if (!take_number(text, MAX_SECONDS, &when->ns))
		return false;
	when->ns *= NS_PER_SECOND;
	take_fraction(text, when);
	return true;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		uint64_t seconds;
	} units[] = { { "", 1 }, { "s", 1 }, { "m", 60 }, { "min", 60 }, { "h", 3600 }, { "d", 86400 } };
	struct when number;

	if (!take_decimal(&text, &number))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		*ns = number.ns * units[i].seconds;
		if (!strcmp(text, units[i].name))
			return number.ns / NS_PER_SECOND <= MAX_SECONDS / units[i].seconds;
	}
	return false;
}

static bool take_time_of_day(const char **text, struct when *when)
{
	struct tm parts = {};
	const char *rest = strptime(*text, "%T", &parts);

	if (!rest) {
		parts.tm_sec = 0;
		rest = strptime(*text, "%R", &parts);
	}
	if (!rest)
		return false;
	when->ns += ((parts.tm_hour * 60ULL + parts.tm_min) * 60 + parts.tm_sec) * NS_PER_SECOND;
	take_fraction(&rest, when);
	*text = rest;
	return true;
}

static bool parse_date(const char *text, struct when *when)
{
	struct tm parts = {};
	time_t midnight;
	int day;

	text = strptime(text, "%F", &parts);
	day = parts.tm_mday;
	midnight = timegm(&parts);
	if (!text || parts.tm_mday != day || midnight < 86400 || midnight > (time_t)MAX_SECONDS)
		return false;
	*when = (struct when){ WHEN_LOCAL, midnight * NS_PER_SECOND, NS_PER_DAY - 1 };
	if (!*text)
		return true;
	if (!strchr("T ", *text++) || !take_time_of_day(&text, when))
		return false;
	if (!*text)
		return true;
	text = strptime(text, "%z", &parts);
	when->kind = WHEN_UTC;
	when->ns -= parts.tm_gmtoff * NS_PER_SECOND;
	return text && !*text;
}

bool parse_when(const char *text, struct when *when)
{
	*when = (struct when){};
	if (*text == '+' || *text == '-') {
		when->kind = *text == '+' ? WHEN_AFTER_START : WHEN_BEFORE_END;
		return parse_duration(text + 1, &when->ns);
	}
	if (*text == '@') {
		when->kind = WHEN_UTC;
		text++;
		return take_decimal(&text, when) && !*text;
	}
	if (!take_time_of_day(&text, when))
		return parse_date(text, when);
	when->kind = WHEN_TIME_OF_DAY;
	return !*text;
}

/* The last time that the clock showed this in the recording, or else the nearest to it. */
static uint64_t find_time_of_day(const struct when *when, uint64_t first_ns, uint64_t last_ns,
				 uint64_t offset_ns)
{
	uint64_t back_ns = ((last_ns + offset_ns) % NS_PER_DAY + NS_PER_DAY - when->ns) % NS_PER_DAY;
	uint64_t length_ns = last_ns - first_ns;

	if (back_ns > length_ns && back_ns - length_ns > NS_PER_DAY - back_ns)
		return last_ns + NS_PER_DAY - back_ns;
	return last_ns > back_ns ? last_ns - back_ns : 0;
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
		return last_ns > when->ns ? last_ns - when->ns : 0;
	default:
		return when->ns;
	}
}
