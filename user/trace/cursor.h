/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the fields of a record. Past its end they are zero, and the cursor is spoilt. */
#ifndef IXSTAT_CURSOR_H
#define IXSTAT_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
	const uint8_t *at, *end;
	bool spoilt;
};

static inline uint64_t cursor_spoil(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->spoilt = true;
	return 0;
}

static inline __attribute__((always_inline)) uint64_t cursor_number(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return cursor_spoil(cursor);
}

static inline uint64_t cursor_at_most(struct cursor *cursor, uint64_t most)
{
	uint64_t value = cursor_number(cursor);

	return value <= most ? value : cursor_spoil(cursor);
}

/* The text does not end in a NUL. */
static inline
const char *cursor_text(struct cursor *cursor, size_t *length)
{
	*length = cursor_number(cursor);
	if (*length > (size_t)(cursor->end - cursor->at))
		*length = cursor_spoil(cursor);
	cursor->at += *length;
	return (const char *)cursor->at - *length;
}

#endif
