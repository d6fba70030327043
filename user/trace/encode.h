/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes what cursor.h reads. */
#ifndef IXSTAT_ENCODE_H
#define IXSTAT_ENCODE_H

#include "lib/buffer.h"
#include "trace/cursor.h"

static inline void put_varint(struct buffer *buffer, uint64_t number)
{
	uint8_t *at = buffer_room(buffer, MAX_NUMBER_SIZE);

	for (; number >= 0x80; number >>= 7)
		*at++ = number | 0x80;
	*at++ = number;
	buffer->size = at - buffer->data;
}

static inline void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
	put_varint(buffer, size);
	buffer_add(buffer, bytes, size);
}

/* Returns what record_end() needs. The fields between the two must stay under 64 KiB. */
static inline size_t record_begin(struct buffer *buffer, enum ixstat_record type)
{
	const uint8_t header[IXSTAT_RECORD_HEADER] = { type };

	buffer_add(buffer, header, sizeof(header));
	return buffer->size;
}

static inline void record_end(struct buffer *buffer, size_t start)
{
	buffer->data[start - 2] = buffer->size - start;
	buffer->data[start - 1] = (buffer->size - start) >> 8;
}

#endif
