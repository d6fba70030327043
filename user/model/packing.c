// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each 64-bit word that is not zero becomes a byte and then its low bytes. That byte holds
 * the number of zero words before it, and how many bytes follow. A zero byte ends it all.
 */
#include <endian.h>

#include "lib/util.h"
#include "model/packing.h"

#define WORD		sizeof(uint64_t)
#define MAX_SKIP	15

void *pack(const void *object, size_t size)
{
	uint8_t bytes[size + size / WORD + 1], *at = bytes;
	size_t skip = 0;

	for (size_t offset = 0; offset < size; offset += WORD) {
		unsigned int length;
		uint64_t word;

		memcpy(&word, (const char *)object + offset, WORD);
		if (!word) {
			skip++;
			continue;
		}
		for (; skip > MAX_SKIP; skip -= MAX_SKIP)
			*at++ = MAX_SKIP << 4;
		length = WORD - __builtin_clzll(word) / 8;
		*at++ = skip << 4 | length;
		word = htole64(word);
		memcpy(at, &word, WORD);
		at += length;
		skip = 0;
	}
	*at++ = 0;
	return memdup(bytes, at - bytes);
}

void unpack(void *object, size_t size, const void *packed)
{
	char *to = memset(object, 0, size);

	for (const uint8_t *at = packed; *at;) {
		unsigned int length = *at & 0xf;
		uint64_t word = 0;

		to += (*at++ >> 4) * WORD;
		for (unsigned int i = 0; i < length; i++)
			word |= (uint64_t)*at++ << 8 * i;
		if (length)
			to = mempcpy(to, &word, WORD);
	}
}
