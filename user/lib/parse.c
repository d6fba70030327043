// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <time.h>

#include "lib/parse.h"
#include "lib/text.h"

#define BLANKS		" \t"
#define DIGITS		"0123456789"
#define BILLION		1000000000ULL

/* These keep sums far from overflow, and amounts exact in a double. */
#define MAX_SECONDS	(1ULL << 32)
#define MAX_AMOUNT	(1ULL << 53)

struct unit {
	const char *names;	/* each ends in a space; NULL ends a table */
	uint64_t factor;
};

static const struct unit amount_prefixes[] = {
	{ "k ", 1000 }, { "m ", 1000000 }, { "g ", BILLION }, { "t ", 1000 * BILLION }, {}
};

static const struct unit size_units[] = {
	{ "b byte bytes ", 1 },
	{ "kb ", 1000 }, { "mb ", 1000000 }, { "gb ", BILLION }, { "tb ", 1000 * BILLION },
	{ "k ki kib ", BIT(10) }, { "m mi mib ", BIT(20) }, { "g gi gib ", BIT(30) },
	{ "t ti tib ", BIT(40) },
	{}
};

static const struct unit time_units[] = {
	{ "ns ", 1 }, { "us ", 1000 }, { "ms ", 1000000 },
	{ "s sec secs second seconds ", NS_PER_SECOND },
	{ "m min mins minute minutes ", 60 * NS_PER_SECOND },
	{ "h hour hours ", 3600 * NS_PER_SECOND },
	{ "d day days ", NS_PER_DAY },
	{}
};

/* If the next word is no unit, it is left for the caller. */
static uint64_t take_unit(const char **text, const struct unit *unit, uint64_t bare_unit)
{
	const char *word = *text + strspn(*text, BLANKS);
	size_t length = 0;

	while (isalpha((unsigned char)word[length]) || word[length] == '_')
		length++;
	for (; length && unit->names; unit++) {
		for (const char *name = unit->names; *name; name = strchr(name, ' ') + 1) {
			if (!strncasecmp(word, name, length) && name[length] == ' ') {
				*text = word + length;
				return unit->factor;
			}
		}
	}
	return bare_unit;
}

static bool refuse(const char *what, const char *text, const char *wanted)
{
	return fail_usage("%s takes %s, not '%s'", what, wanted, quoted(text));
}

bool take_number(const char **text, uint64_t max, uint64_t *number)
{
	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, (char **)text, 10);
	return !errno && *number <= max;
}

bool is_number(const char *text, uint64_t max, uint64_t *number)
{
	return text && take_number(&text, max, number) && !*text;
}

bool parse_number(const char *what, const char *text, uint64_t least, uint64_t most,
		  uint64_t *number)
{
	char wanted[80];

	if (is_number(text, most, number) && *number >= least)
		return true;
	if (most < INT64_MAX)
		sprintf(wanted, "a whole number from %ju to %ju", (uintmax_t)least, (uintmax_t)most);
	else
		sprintf(wanted, "a whole number from %ju up, in digits alone", (uintmax_t)least);
	return refuse(what, text, wanted);
}

/* Fractions are refused, since 1.000 is a thousand in many countries. */
static bool take_scaled(const char **text, bool is_size, uint64_t bare_unit, uint64_t *amount)
{
	const char *at = *text;
	uint64_t factor, group;
	bool may_group;

	if (!take_number(&at, MAX_AMOUNT, amount))
		return false;
	may_group = at - *text <= 3 && **text != '0';
	while (may_group && *at && strchr(", _'", *at) && strspn(at + 1, DIGITS) == 3) {
		at++;
		if (!take_number(&at, 999, &group) || *amount > MAX_AMOUNT)
			return false;
		*amount = *amount * 1000 + group;
	}
	if (*at == '.' || *at == ',')
		return false;
	factor = (is_size ? 0 : take_unit(&at, amount_prefixes, 0)) ?: take_unit(&at, size_units, bare_unit);
	if (*amount > MAX_AMOUNT / factor)
		return false;
	*amount *= factor;
	*text = at;
	return true;
}

bool take_amount(const char **text, uint64_t *amount)
{
	return take_scaled(text, false, 1, amount);
}

bool take_size(const char **text, uint64_t bare_unit, uint64_t *bytes)
{
	return take_scaled(text, true, bare_unit, bytes);
}

bool parse_size(const char *what, const char *text, uint64_t bare_unit, uint64_t *bytes)
{
	const char *rest = text;

	return (take_size(&rest, bare_unit, bytes) && !*rest && *bytes) ||
	       refuse(what, text, "a size such as 500K, 64MiB or 1G");
}

/* Returns what follows a decimal point in billionths. *@vague is how much more it may stand for. */
static uint64_t take_fraction(const char **text, uint64_t *vague)
{
	uint64_t fraction = 0, place = BILLION;

	if (**text == '.' && isdigit((unsigned char)(*text)[1])) {
		for ((*text)++; isdigit((unsigned char)**text); (*text)++) {
			place /= 10;
			fraction += (**text - '0') * place;
		}
	}
	*vague = less(place, 1);
	return fraction;
}

/* Such as 12, 1.5, .5 or 12. */
static bool take_decimal(const char **text, uint64_t *billionths, uint64_t *vague)
{
	const char *start = *text;
	uint64_t whole = 0;

	if (**text != '.' && !take_number(text, MAX_SECONDS, &whole))
		return false;
	*billionths = whole * BILLION + take_fraction(text, vague);
	if (*text == start)
		return false;
	*text += **text == '.' && *vague == BILLION - 1;
	return true;
}

bool take_duration(const char **text, uint64_t *ns)
{
	uint64_t billionths, vague, unit_ns;
	const char *at = *text;

	if (!take_decimal(&at, &billionths, &vague))
		return false;
	unit_ns = take_unit(&at, time_units, NS_PER_SECOND);
	if (billionths / BILLION > MAX_SECONDS * NS_PER_SECOND / unit_ns)
		return false;
	*ns = unit_ns < BILLION ? billionths / (BILLION / unit_ns) : billionths * (unit_ns / BILLION);
	*text = at;
	return true;
}

bool parse_duration(const char *what, const char *text, uint64_t least_ns, uint64_t *ns)
{
	const char *rest = text;

	if (!take_duration(&rest, ns) || *rest)
		return refuse(what, text, "a time such as 0.5, 90s, 30m, 6h or 1d");
	return *ns >= least_ns || fail_usage("%s must be at least %g seconds, not '%s'", what,
					     (double)least_ns / NS_PER_SECOND, quoted(text));
}

bool parse_percent(const char *what, const char *text, double *percent)
{
	uint64_t billionths, vague;
	const char *rest = text;

	if (!take_decimal(&rest, &billionths, &vague) || strcmp(rest + strspn(rest, BLANKS), "%") != 0)
		return refuse(what, text, "a percentage such as 10% or 0.5%");
	*percent = (double)billionths / BILLION;
	return true;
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
	when->ns += take_fraction(&rest, &when->vague_ns);
	*text = rest;
	return true;
}

static bool read_date(const char *text, struct when *when)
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

static bool read_when(const char *text, struct when *when)
{
	*when = (struct when){};
	if (*text == '+' || *text == '-') {
		when->kind = *text++ == '+' ? WHEN_AFTER_START : WHEN_BEFORE_END;
		return take_duration(&text, &when->ns) && !*text;
	}
	if (*text == '@') {
		when->kind = WHEN_UTC;
		text++;
		return take_decimal(&text, &when->ns, &when->vague_ns) && !*text;
	}
	if (!take_time_of_day(&text, when))
		return read_date(text, when);
	when->kind = WHEN_TIME_OF_DAY;
	return !*text;
}

bool parse_when(const char *what, const char *text, struct when *when)
{
	return read_when(text, when) ||
	       refuse(what, text, "a time such as 14:30, '2027-01-31 14:30:05', +90s or -2h");
}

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
