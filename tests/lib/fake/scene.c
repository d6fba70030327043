// SPDX-License-Identifier: GPL-2.0-only
#include <argz.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/text.h"
#include "record/fields.h"
#include "record/reader.h"
#include "scene.h"

struct row cpu_row(uint32_t cpu, uint64_t csw)
{
	return (struct row){
		.label = { .kind = IXSTAT_KIND_CPU, .cpu = cpu, .online = 1 },
		.counts = { .measured = MEASURED, .of[IXSTAT_CSW] = csw },
	};
}

struct row process_row(uint64_t serial, uint32_t pid, const char *comm, uint64_t csw)
{
	struct row row = {
		.label = { .kind = IXSTAT_KIND_PROCESS, .serial = serial, .pid = pid, .cgroup = 1 },
		.counts = { .measured = MEASURED, .of[IXSTAT_CSW] = csw },
	};

	snprintf(row.label.comm, COMM_SIZE, "%s", comm);
	return row;
}

struct row cgroup_row(uint64_t id, uint32_t uid, const char *path, uint64_t csw)
{
	return (struct row){
		.label = { .kind = IXSTAT_KIND_CGROUP, .serial = id << 32 | uid, .cgroup = id,
			   .uid = uid, .path = intern(path) },
		.counts = { .measured = UINT64_MAX, .of[IXSTAT_CSW] = csw },
	};
}

struct row mount_row(uint64_t cgroup, uint64_t serial, const char *dev, const char *type,
		     uint64_t opens)
{
	return (struct row){
		.label = { .kind = IXSTAT_KIND_MOUNT, .cgroup = cgroup, .serial = serial,
			   .dev = intern(dev), .fstype = intern(type), .mounted = 1 },
		.counts = { .measured = FILE_CALLS | BIT(IXSTAT_SMALL_WRITES),
			    .of[IXSTAT_OPENS] = opens },
	};
}

void next_snapshot(struct ledger *ledger)
{
	struct meta meta = ledger->meta;

	meta.time_ns += NS_PER_SECOND;
	ledger_begin(ledger, &meta, ledger_since(ledger));
}

void put_row(struct ledger *ledger, struct row row)
{
	ledger_put(ledger, &row);
}

static void parse(struct options *options, const char *arguments)
{
	char *argv[32] = { "ixstat", "--config=/dev/null" }, *words;
	size_t size;

	argz_create_sep(arguments, ' ', &words, &size);
	argz_extract(words, size, argv + 2);
	options_parse(options, 2 + (int)argz_count(words, size), argv);
	free(words);
}

const char *printed(const struct ledger *ledger, enum period period, const char *arguments)
{
	static char *text;
	static size_t size;
	struct options options;
	struct output output = {};
	struct report report = {
		.selection = &options.selection,
		.period = period,
		.moment = { "node7", (86400 + 3723) * NS_PER_SECOND + 45000000, 0 },
		.interval_ns = 2 * NS_PER_SECOND,
	};

	text_init();
	parse(&options, arguments);
	free(text);
	output.file = must(open_memstream(&text, &size));
	output.columns = options.columns;
	output.sizes = options.sizes;
	report_add(&report, ledger);
	options.format->print(&output, &report, report_sort(&report));
	fclose(output.file);
	report_free(&report);
	options_free(&options);
	return text;
}

const char *rows_of(const char *csv)
{
	static char rows[1024];
	char *at = rows, fields[64];

	*at = '\0';
	for (csv = strchr(csv, '\n'); sscanf(csv, "%*[^,],%*[^,],%*[^,],%63[^\n]", fields) == 1;
	     csv = strchr(csv + 1, '\n'))
		at += sprintf(at, "%s%s", at == rows ? "" : " ", fields);
	return rows;
}

const char *file_of(const char *text)
{
	int file = memfd_create("scene", 0);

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

	writer_create(writer, path, kind, WRITER_REPLACE);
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

	if (reader_open(&reader, recording))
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
