// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/intern.h"
#include "unwind/file.h"
#include "unwind/guard.h"
#include "unwind/output.h"
#include "unwind/perf_map.h"

#define MAX_BYTES	(32 << 20)
#define PYTHON		"py::"

struct map_request {
	struct roots roots;
	uint32_t pid;
	uid_t uid;
	uint64_t from;
	char *text;	/* from malloc(), or NULL */
};

/* Anyone can write to /tmp, so the file must be the process's own. */
static void read_text(void *data)
{
	struct map_request *request = data;
	const uint32_t *root = request->roots.pids;
	struct found_file file;
	uint64_t size;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/tmp/perf-%u.map", request->pid);
	do
		file = file_find(*root, path, O_NOFOLLOW);
	while (file.fd < 0 && *root++);
	fd = file_open_if(&file, file.status.st_uid == request->uid);
	if (fd < 0)
		return;
	size = less(min_u64(file.status.st_size, MAX_BYTES), request->from);
	if (size)
		request->text = calloc(1, size + 1);
	if (request->text && pread(fd, request->text, size, (off_t)request->from) < 0)
		request->text[0] = '\0';
	close(fd);
}

/* START SIZE NAME, with or without 0x. */
static void take_line(struct perf_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);

	if (*line++ != ' ')
		return;
	map->is_python |= !strncmp(line, PYTHON, strlen(PYTHON));
	ranges_add(&map->names, start, start + size, (void *)intern(line));
}

void perf_map_read(struct space *space)
{
	static bool tmp_hangs;
	struct perf_map *map = &space->perf_map;
	struct map_request *request;

	if (tmp_hangs)
		return;
	request = must(malloc(sizeof(*request)));
	*request = (struct map_request){ space_roots(space), space->inner_pid, space->uid, .from = map->bytes_read };
	tmp_hangs = guard_call_apart(read_text, request) == GUARD_HUNG;
	if (tmp_hangs)
		return;
	for (char *line = request->text, *end; line && (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		map->bytes_read += end + 1 - line;
		take_line(map, line);
	}
	free(request->text);
	free(request);
}

/* "py::Grid.dump:/home/ann/grid.py" */
static struct frame_name python_name(char *text)
{
	const char *function = strsep(&text, ":");

	return (struct frame_name){ .function = function, .file = text };
}

/* "void org.lab.Grid.dump(int)", or a part of the JVM itself, such as "Interpreter". */
static struct frame_name java_name(char *text)
{
	char *parameters = strchr(text, '('), *space;

	if (!parameters || !memchr(text, '.', parameters - text))
		return (struct frame_name){ .function = text, .module = "java" };
	*parameters = '\0';
	space = strrchr(text, ' ');
	return (struct frame_name){ .function = space ? space + 1 : text };
}

uint32_t perf_map_frame(struct space *space, uint64_t address)
{
	const struct range *range = ranges_find(&space->perf_map.names, address);
	struct frame_name name = {};
	char *text;

	if (!range)
		return 0;
	text = strndupa(range->item, 4096);
	if (!strncmp(text, PYTHON, strlen(PYTHON)))
		name = python_name(text + strlen(PYTHON));
	else if (space->is_jvm)
		name = java_name(text);
	else
		name.function = text;
	return output_frame(&name);
}
