// SPDX-License-Identifier: GPL-2.0-only
/*
 * For libFuzzer. Checksums would reject nearly every change, so most are made
 * inside a frame, which is then packed again. Each input is a file that ixstat can be given.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exercise.h"
#include "helpers.h"
#include "lib/intern.h"
#include "lib/text.h"
#include "record/fields.h"
#include "record/reader.h"

#define MAX_GROWTH	256

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static const char *file_with(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	return intern_printf("/proc/self/fd/%d", fd);
}

static void add_changed(struct writer *writer, struct frame frame, unsigned int *seed)
{
	struct buffer content = {};

	buffer_room(&content, frame.size + MAX_GROWTH);
	buffer_add(&content, frame.data, frame.size);
	switch (rand_r(seed) % 32) {
	case 0:
		frame.type = rand_r(seed) % 8;
		break;
	case 1:
		frame.time_ns = any_number();
		break;
	case 2:
		writer_add(writer, frame.type, frame.time_ns, content.data, content.size);
		break;
	case 3:
		frame.type = 0;
		break;
	default:
		content.size = LLVMFuzzerMutate(content.data, frame.size, frame.size + MAX_GROWTH);
	}
	if (frame.type)
		writer_add(writer, frame.type, frame.time_ns, content.data, content.size);
	free(content.data);
}

/* Changes the frame that a random byte of the file lies in. Returns the new size, or 0. */
static size_t change_a_frame(struct reader *reader, uint8_t *data, size_t room, unsigned int *seed)
{
	uint64_t target = rand_r(seed) % reader->size;
	int fd = memfd_create("output", 0);
	struct writer writer;
	struct frame frame;
	ssize_t size;

	writer_begin(&writer, dup(fd), "output", reader->kind, 0);
	while (reader_next(reader, &frame)) {
		if (frame.offset <= target && target < reader->offset)
			add_changed(&writer, frame, seed);
		else if (frame.type != FRAME_END)
			writer_add(&writer, frame.type, frame.time_ns, frame.data, frame.size);
	}
	writer_close(&writer);
	size = pread(fd, data, room, 0);
	close(fd);
	return size < 0 ? 0 : size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	const char *path = file_with(data, size);
	struct reader reader;
	size_t changed = 0;

	if (rand_r(&seed) % 16 && reader_open(&reader, path)) {
		changed = change_a_frame(&reader, data, room, &seed);
		reader_close(&reader);
	}
	forget_file(path);
	return changed ?: LLVMFuzzerMutate(data, size, room);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = file_with(data, size);

	text_init();
	discard_warnings();
	exercise_recording(path, crc32(0, data, size));
	forget_file(path);
	return 0;
}
