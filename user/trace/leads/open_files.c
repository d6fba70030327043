// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>

#include "trace/leads/patterns.h"
#include "trace/shape.h"

static uint64_t shape_of(struct trace_name *name)
{
	if (name && !name->shape)
		name->shape = shape_hash(name->text, name->length);
	return name ? name->shape : 0;
}

/* An id is the hash of a shape, with a number in its low bits. */
static bool same_shape(uint32_t a, uint32_t b)
{
	return a / MAX_OPEN_FILES == b / MAX_OPEN_FILES;
}

static struct open_file *to_front(struct open_files *files, unsigned int index)
{
	struct open_file file;

	if (index) {
		file = files->of[index];
		memmove(files->of + 1, files->of, index * sizeof(file));
		files->of[0] = file;
	}
	return files->of;
}

static void set_name(struct open_file *file, struct trace_name *name)
{
	trace_name_hold(name);
	trace_name_release(file->name);
	file->name = name;
}

/* A file has many names: see trace_name. */
static struct open_file *find_file(struct open_files *files, const struct trace_name *name)
{
	for (unsigned int i = 0; name && i < files->length; i++) {
		const struct trace_name *known = files->of[i].name;

		if (known->inode == name->inode && known->dev == name->dev &&
		    known->generation == name->generation)
			return to_front(files, i);
	}
	return NULL;
}

static uint32_t first_free_id(const struct open_files *files, struct trace_name *name)
{
	uint32_t first = (uint32_t)shape_of(name) * MAX_OPEN_FILES ?: MAX_OPEN_FILES;
	uint64_t taken = 0;

	for (const struct open_file *file = files->of; file < files->of + files->length; file++)
		if (file->open && same_shape(file->id, first))
			taken |= BIT(file->id % MAX_OPEN_FILES);
	return first + __builtin_ctzll(~taken) % MAX_OPEN_FILES;
}

/* Returns the entry with this id. Otherwise it takes a free one, or the oldest, closed if possible. */
static unsigned int place_for(struct open_files *files, uint32_t id)
{
	unsigned int spare = MAX_OPEN_FILES - 1;

	for (unsigned int i = 0; i < files->length; i++) {
		if (files->of[i].id == id)
			return i;
		spare = files->of[i].open ? spare : i;
	}
	if (files->length < MAX_OPEN_FILES)
		spare = files->length++;
	files->of[spare] = (struct open_file){ .name = files->of[spare].name, .id = id };
	return spare;
}

static struct open_file *assign(struct open_files *files, struct trace_name *name)
{
	struct open_file *file = to_front(files, place_for(files, first_free_id(files, name)));

	set_name(file, name);
	file->open = true;
	return file;
}

/* Offsets continue from the last file with this id, as they do when a shared file is reopened. */
static void note_open(struct open_files *files, struct trace_name *name, uint64_t flags)
{
	struct open_file *file = find_file(files, name);

	if (!file || !file->open) {
		file = assign(files, name);
		memset(file->may, 0, sizeof(file->may));
	}
	file->may[IXSTAT_GAP_READS] |= (flags & O_ACCMODE) != O_WRONLY;
	file->may[IXSTAT_GAP_WRITES] |= (flags & O_ACCMODE) != O_RDONLY;
	if (!(flags & O_APPEND) || flags & (O_TRUNC | IXSTAT_OPEN_CREATED))
		file->position = 0;
}

static struct call_pattern note_other_call(struct open_files *files, const struct trace_call *call)
{
	struct open_file *closed = call->op == IXSTAT_OP_CLOSE ? find_file(files, call->name) : NULL;

	if (closed)
		closed->open = false;
	if (call->op == IXSTAT_OP_OPEN && call->other &&
	    (S_ISREG(call->other->mode) || S_ISBLK(call->other->mode)))
		note_open(files, call->other, call->argument);
	return (struct call_pattern){
		.kind = hash_mix(hash_mix(shape_of(call->name), call->op),
				 call->result < 0 ? call->result : 0),
		.op = call->op,
	};
}

static bool gives_offset(enum ixstat_op op)
{
	return op != IXSTAT_OP_READ && op != IXSTAT_OP_WRITE;
}

struct call_pattern open_files_note_call(struct open_files *files, const struct trace_call *call,
					 uint64_t index)
{
	struct call_pattern pattern = { .bytes = call->result, .op = call->op };
	uint64_t offset = call->argument + index * call->step;
	unsigned int sum = sum_of_op(call->op);
	struct open_file *file;

	if (sum == ALWAYS_TRACED || !call->name || call->result < 0)
		return note_other_call(files, call);
	file = find_file(files, call->name) ?: assign(files, call->name);
	set_name(file, call->name);
	if (sum != IXSTAT_GAP_SEEKS)
		file->may[sum] = true;

	pattern.file_id = file->id;
	pattern.kind = hash_mix(hash_mix(pattern.file_id, pattern.op), pattern.bytes);
	if (gives_offset(pattern.op)) {
		file->jump = file->lost_end ? file->jump : (int64_t)(offset - file->end);
		file->end = offset + pattern.bytes;
		file->lost_end = false;
		pattern.jump = file->jump;
	} else if (!file->lost_position) {
		pattern.jump = (int64_t)(offset - file->position);
	}
	if (!gives_offset(pattern.op) || pattern.op == IXSTAT_OP_SEEK) {
		file->position = offset + pattern.bytes;
		file->lost_position = false;
	}
	return pattern;
}

void open_files_note_gap(struct open_files *files)
{
	for (struct open_file *file = files->of; file < files->of + files->length; file++) {
		file->lost_position = true;
		file->lost_end = true;
	}
}

void open_files_resolve(const struct open_files *files, const struct call_pattern *pattern,
			struct trace_call *call)
{
	const struct open_file *file = files->of, *end = file + files->length;
	int64_t offset;

	while (file < end && file->id != pattern->file_id)
		file++;
	call->name = file < end ? file->name : NULL;
	offset = file < end ? (int64_t)((gives_offset(pattern->op) ? file->end : file->position) + pattern->jump) : 0;
	call->argument = offset < 0 ? 0 : offset;
}

const struct open_file *open_files_only(const struct open_files *files, unsigned int sum)
{
	const struct open_file *only = NULL;

	for (const struct open_file *file = files->of; file < files->of + files->length; file++) {
		if (!file->open || (sum != IXSTAT_GAP_SEEKS && !file->may[sum]))
			continue;
		if (only)
			return NULL;
		only = file;
	}
	return only;
}

void open_files_free(struct open_files *files)
{
	while (files->length)
		trace_name_release(files->of[--files->length].name);
}
