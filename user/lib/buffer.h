/* SPDX-License-Identifier: GPL-2.0-only */
/* A growing array of bytes. All zeros is an empty one. */
#ifndef IXSTAT_BUFFER_H
#define IXSTAT_BUFFER_H

#include "lib/util.h"

struct buffer {
	uint8_t *data;
	size_t size, capacity;
};

/* Returns where @more bytes can be written. The caller adds to the size. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t more)
{
	if (buffer->size + more > buffer->capacity) {
		buffer->capacity = 2 * (buffer->size + more);
		buffer->data = must(realloc(buffer->data, buffer->capacity));
	}
	return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	memcpy(buffer_room(buffer, size), data, size);
	buffer->size += size;
}

#endif
