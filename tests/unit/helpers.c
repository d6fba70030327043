// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/cli.h"
#include "helpers.h"
#include "lib/intern.h"
#include "record/fields.h"
#include "record/reader.h"

const char *file_of(const char *text)
{
	int file = memfd_create("test", 0);

	dprintf(file, "%s", text);
	return intern_printf("/proc/self/fd/%d", file);
}

void forget_file(const char *path)
{
	close(atoi(strrchr(path, '/') + 1));
}

void begin_recording(struct writer *writer, enum recording_kind kind)
{
	const char *path = intern_printf("%s/ixstat-test-%d", getenv("TMPDIR") ?: "/tmp", getpid());

	or_exit(writer_create(writer, path, kind, WRITER_REPLACE));
	writer->path = intern_printf("/proc/self/fd/%d", open(path, O_RDONLY));
	unlink(path);
}

const char *end_recording(struct writer *writer)
{
	writer_close(writer);
	return writer->path;
}

static void mutate(struct buffer *buffer)
{
	size_t at = (any_number() ^ any_number() * 2654435761U) % buffer->size;
	size_t length = 1 + any_number() % 9;

	buffer_room(buffer, length);
	switch (any_number() % 11) {
	case 1:
		buffer->size = at ?: 1;
		break;
	case 2:
	case 3:
		/* Makes a number huge, and leaves what follows in step. */
		memmove(buffer->data + at + length, buffer->data + at, buffer->size - at);
		memset(buffer->data + at, 0xff, length);
		buffer->size += length;
		break;
	case 4:
	case 5:
		buffer->data[at] = any_number();
		break;
	default:
		buffer->data[at] ^= BIT(any_number() % 7);
	}
}

const char *mutated(const char *recording, bool spare_first_frame)
{
	struct buffer buffer = {};
	struct writer writer;
	struct reader reader;
	struct frame frame;

	if (!reader_open(&reader, recording))
		abort();
	begin_recording(&writer, reader.kind);
	for (bool spare = spare_first_frame; reader_next(&reader, &frame) && frame.size; spare = false) {
		buffer.size = 0;
		buffer_add(&buffer, frame.data, frame.size);
		while (!spare && any_number() % 7 == 3)
			mutate(&buffer);
		writer_add(&writer, frame.type, frame.time_ns, buffer.data, buffer.size);
	}
	reader_close(&reader);
	free(buffer.data);
	return end_recording(&writer);
}

static bool discarding;

/* Stands in for the C library's. */
void warnx(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!discarding)
		vwarnx(format, arguments);
	va_end(arguments);
}

void discard_warnings(void)
{
	discarding = true;
}

uint64_t any_number(void)
{
	static unsigned short state[3] = { 1, 2, 3 };
	uint64_t high = (uint32_t)jrand48(state), low = (uint32_t)jrand48(state);

	return (high << 32 | low) >> nrand48(state) % 64;
}
