// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "lib/util.h"
#include "trace/shape.h"

/* Fewer hex digits may be a word and a rank, as in "feed1024". */
#define MIN_HEX_NUMBER	12

/* Reads one character and returns it, or reads a number and returns '#'. */
static char take_piece(const char **at, const char *end)
{
	const char *start = *at, *digits = start, *hex = start;

	while (digits < end && isdigit((unsigned char)*digits))
		digits++;
	while (hex < end && isxdigit((unsigned char)*hex))
		hex++;
	*at = hex - start >= MIN_HEX_NUMBER ? hex : digits;
	return (char)(*at > start ? '#' : *(*at)++);
}

uint64_t shape_hash(const char *path, size_t length)
{
	uint64_t hash = 0;

	for (const char *at = path; at < path + length;)
		hash = hash_mix(hash, (unsigned char)take_piece(&at, path + length));
	return hash;
}

char *shape_text(const char *path, size_t length)
{
	char *text = must(calloc(1, length + 1)), *out = text;

	for (const char *at = path; at < path + length;)
		*out++ = take_piece(&at, path + length);
	return text;
}
