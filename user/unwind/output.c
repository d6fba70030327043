// SPDX-License-Identifier: GPL-2.0-only
#include <sys/socket.h>

#include "lib/map.h"
#include "trace/encode.h"
#include "unwind/output.h"

#define MAX_TEXT	4096
/* What the two processes take for each, beside its own bytes in both. */
#define ENTRY_BYTES	400

static struct {
	int fd;
	struct buffer records, fields;
	uint64_t room;

	MAP(struct map_bytes, uint32_t) frames, stacks;
} output;

void output_init(int fd, uint64_t room)
{
	output.fd = fd;
	output.room = room;
}

/* Sends the fields under a new number, unless they have one. */
static uint32_t number_fields(enum ixstat_record type, typeof(output.frames) *numbers)
{
	struct map_bytes fields = MAP_BYTES(output.fields.data, output.fields.size);
	uint64_t cost = ENTRY_BYTES + (type == IXSTAT_RECORD_STACK ? 8 : 2) * fields.size;
	uint32_t *number = map_find(numbers, fields);
	size_t start;

	output.fields.size = 0;
	if (number || cost > output.room)
		return number ? *number : 0;
	output.room -= cost;
	number = map_at(numbers, fields);
	*number = map_count(numbers);
	start = record_begin(&output.records, type);
	put_varint(&output.records, *number);
	buffer_add(&output.records, fields.data, fields.size);
	record_end(&output.records, start);
	return *number;
}

static void put_text(const char *text)
{
	put_bytes(&output.fields, text ?: "", text ? strnlen(text, MAX_TEXT) : 0);
}

uint32_t output_frame(const struct frame_name *name)
{
	put_varint(&output.fields, name->line <= INT32_MAX ? name->line : 0);
	put_varint(&output.fields, name->function ? 0 : name->offset);
	put_text(name->function);
	put_text(name->file);
	put_text(name->module);
	return number_fields(IXSTAT_RECORD_FRAME, &output.frames);
}

void output_stack(uint64_t ticket, const uint32_t *frames, size_t depth)
{
	uint32_t stack;
	size_t start;

	for (size_t i = 0; i < depth; i++)
		put_varint(&output.fields, frames[i]);
	stack = depth ? number_fields(IXSTAT_RECORD_STACK, &output.stacks) : 0;
	start = record_begin(&output.records, IXSTAT_RECORD_TICKET);
	put_varint(&output.records, ticket);
	put_varint(&output.records, stack);
	record_end(&output.records, start);
}

bool output_flush(void)
{
	for (size_t done = 0; done < output.records.size;) {
		ssize_t sent = send(output.fd, output.records.data + done, output.records.size - done, MSG_NOSIGNAL);

		if (sent < 0)
			return false;
		done += sent;
	}
	output.records.size = 0;
	return true;
}
