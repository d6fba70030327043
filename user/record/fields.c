// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "intern.h"
#include "record/fields.h"
#include "util.h"

#define MAX_VARINT	10
#define KEY_IS_TEXT	1

uint8_t *buffer_room(struct buffer *buffer, size_t more)
{
	if (buffer->size + more > buffer->capacity) {
		buffer->capacity = 2 * (buffer->size + more);
		buffer->data = must(realloc(buffer->data, buffer->capacity));
	}
	return buffer->data + buffer->size;
}

static void put_varint(struct buffer *buffer, uint64_t number)
{
	uint8_t *at = buffer_room(buffer, MAX_VARINT);

	for (; number >= 0x80; number >>= 7)
		*at++ = number | 0x80;
	*at++ = number;
	buffer->size = at - buffer->data;
}

static void put_text(struct buffer *buffer, const char *text)
{
	size_t length = strnlen(text, MAX_FIELD_TEXT);

	put_varint(buffer, length);
	memcpy(buffer_room(buffer, length), text, length);
	buffer->size += length;
}

static inline uint64_t get_number(const struct field *field, const void *object)
{
	const char *place = (const char *)object + field->offset;
	uint64_t wide;
	uint32_t narrow;

	if (field->size == sizeof(wide))
		return *(uint64_t *)memcpy(&wide, place, sizeof(wide));
	if (field->size == sizeof(narrow))
		return *(uint32_t *)memcpy(&narrow, place, sizeof(narrow));
	return *(const uint8_t *)place;
}

static void set_number(const struct field *field, void *object, uint64_t wide)
{
	char *place = (char *)object + field->offset;
	uint32_t narrow = wide;

	if (field->size == sizeof(wide))
		memcpy(place, &wide, sizeof(wide));
	else if (field->size == sizeof(narrow))
		memcpy(place, &narrow, sizeof(narrow));
	else
		*place = (char)(field->type == FIELD_FLAG ? !!wide : wide);
}

static bool is_text(const struct field *field)
{
	return field->type >= FIELD_TEXT;
}

/* NULL if the reader has it already. */
static const char *new_text(const struct field *field, const void *object, const void *before)
{
	const char *text = (const char *)object + field->offset, *old = NULL;

	if (field->type == FIELD_CHARS)
		return strcmp(text, before ? (const char *)before + field->offset : "") ? text : NULL;
	memcpy(&text, text, sizeof(text));
	if (before)
		memcpy(&old, (const char *)before + field->offset, sizeof(old));
	return text == old ? NULL : text;
}

void item_put(struct buffer *buffer, unsigned int type, const struct field *fields,
	      const void *object, const void *before)
{
	unsigned int tag = 0;

	put_varint(buffer, type);
	for (const struct field *field = fields; field->tag; field++) {
		const char *text = NULL;
		uint64_t rise = 0;

		if (is_text(field))
			text = new_text(field, object, before);
		else
			rise = get_number(field, object) - (before ? get_number(field, before) : 0);
		if (!text && !rise)
			continue;
		put_varint(buffer, (field->tag - tag) << 1 | (text ? KEY_IS_TEXT : 0));
		tag = field->tag;
		if (text)
			put_text(buffer, text);
		else
			put_varint(buffer, rise << 1 ^ -(rise >> 63));
	}
	put_varint(buffer, 0);
}

void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

static uint64_t take_varint(struct cursor *cursor)
{
	uint64_t number = 0;

	for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		number |= (uint64_t)(*cursor->at & 0x7f) << shift;
		if (!(*cursor->at++ & 0x80))
			return number;
	}
	cursor_fail(cursor);
	return 0;
}

uint64_t item_next(struct cursor *cursor)
{
	uint64_t type;

	if (cursor->at == cursor->end)
		return 0;
	type = take_varint(cursor);
	if (!type)
		cursor_fail(cursor);
	return type;
}

static bool set_text(const struct field *field, void *object, const uint8_t *bytes, size_t length)
{
	char *place = (char *)object + field->offset, text[MAX_FIELD_TEXT + 1];
	const char *interned;

	if (length >= (field->type == FIELD_CHARS ? field->size : sizeof(text)))
		return false;
	if (field->type == FIELD_CHARS) {
		memcpy(memset(place, 0, field->size), bytes, length);
		return true;
	}
	*(char *)mempcpy(text, bytes, length) = '\0';
	interned = intern(text);
	memcpy(place, &interned, sizeof(interned));
	return true;
}

/* @field is NULL if its tag is unknown. */
static bool take_value(struct cursor *cursor, bool text, const struct field *field, void *object)
{
	uint64_t value = take_varint(cursor);

	if (field && is_text(field) != text)
		return false;
	if (!text) {
		if (field)
			set_number(field, object, get_number(field, object) + (value >> 1 ^ -(value & 1)));
		return true;
	}
	if (value > (size_t)(cursor->end - cursor->at))
		return false;
	cursor->at += value;
	return !field || set_text(field, object, cursor->at - value, value);
}

void item_take(struct cursor *cursor, const struct field *fields, void *object)
{
	static const struct field none[1];
	const struct field *field = fields ?: none;

	for (uint64_t tag = 0, key; (key = take_varint(cursor));) {
		tag += key >> 1;
		while (field->tag && field->tag < tag)
			field++;
		if (!take_value(cursor, key & KEY_IS_TEXT,
				field->tag && field->tag == tag ? field : NULL, object))
			cursor_fail(cursor);
	}
}
