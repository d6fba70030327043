// SPDX-License-Identifier: GPL-2.0-only
/* Tells which paths of two runs stand for the same file. */
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

#include "cmd/diff/diff.h"
#include "lib/parse.h"

#define DIGITS		"0123456789"
#define BOTH_SIDES	(BIT(BEFORE) | BIT(AFTER))
/* Random names differ over this many characters. mkstemp() picks six, but the ends may agree. */
#define LEAST_RANDOM	4
#define MAX_EXTENSION	4

/* Passes over slashes and ".". Returns NULL at the end. */
static const char *next_component(const char *text)
{
	while (*text == '/' || (*text == '.' && (text[1] == '/' || !text[1])))
		text++;
	return *text ? text : NULL;
}

/* The kernel numbers the files of O_TMPFILE, and those that NFS keeps while they are open. */
static size_t length_before_serial(const char *name, size_t length)
{
	if (name[0] == '#' && strspn(name + 1, DIGITS) == length - 1)
		return strlen("#");
	if (!strncmp(name, ".nfs0", strlen(".nfs0")))
		return strlen(".nfs");
	return length;
}

struct diff_path *paths_add(struct paths *paths, enum side side, const struct trace_name *name)
{
	struct diff_path *path = NULL;

	for (const char *at = name ? name->text : NULL; at;) {
		size_t length = strcspn(at, "/"), kept = length_before_serial(at, length);

		path = path_find(&paths->tree, path, at, kept) ?:
		       path_add(&paths->tree, path, at, kept, sizeof(*path));
		path->seen |= BIT(side);
		at = next_component(at + length);
	}
	return path;
}

static void note_made(struct diff_path *path, enum side side, bool anew)
{
	if (path) {
		path->made |= BIT(side);
		path->made_anew |= anew << side;
	}
}

static void note_removed(struct diff_path *path, enum side side)
{
	if (path)
		path->removed |= BIT(side);
	if (path && path->real)
		path->real->removed |= BIT(side);
}

static void note_written(struct diff_path *path, enum side side, const struct trace_call *call)
{
	if (path->last_writer[side] && path->last_writer[side] != call->thread->id)
		path->several_writers |= BIT(side);
	path->last_writer[side] = call->thread->id;
	path->written[side] += call->count * call->result;
}

bool path_has_writers(const struct diff_path *path, enum side side)
{
	return path && (path->several_writers & BIT(side));
}

bool paths_have_same_writers(const struct diff_path *before, const struct diff_path *after)
{
	return path_has_writers(before, BEFORE) && path_has_writers(after, AFTER) &&
	       before->written[BEFORE] == after->written[AFTER];
}

void paths_note(enum side side, const struct trace_call *call, struct diff_path *name,
		struct diff_path *other)
{
	enum ixstat_op op = call->op;

	if (op == IXSTAT_OP_OPEN && (call->argument & O_CREAT)) {
		note_made(name, side, call->argument & O_EXCL);
		note_made(other, side, call->argument & O_EXCL);
		if (name)
			name->real = other;
	}
	if (op == IXSTAT_OP_WRITE && name)
		note_written(name, side, call);
	if (op == IXSTAT_OP_MKDIR || op == IXSTAT_OP_SYMLINK)
		note_made(name, side, true);
	if (op == IXSTAT_OP_LINK || op == IXSTAT_OP_RENAME)
		note_made(other, side, false);
	if (op == IXSTAT_OP_UNLINK || op == IXSTAT_OP_RMDIR || op == IXSTAT_OP_RENAME)
		note_removed(name, side);
}

void paths_pair_ids(struct paths *paths, uint32_t before, uint32_t after)
{
	if (before == after)
		return;
	map_at(&paths->id_pairs, ((struct id_pair){ { before, after } }));
	map_at(&paths->ids, before);
	map_at(&paths->ids, after);
}

/* Moves past all digits. Returns 0 if they cannot be an id. */
static uint32_t take_id(const char **text)
{
	uint64_t number;

	return take_number(text, INT32_MAX, &number) ? number : 0;
}

static bool differ_in_ids(const struct paths *paths, const char *a, const char *b)
{
	while (*a && *b) {
		size_t length = strspn(a, DIGITS);
		struct id_pair pair;
		bool same;

		if (!length || !isdigit((unsigned char)*b)) {
			if (*a++ != *b++)
				return false;
			continue;
		}
		same = strspn(b, DIGITS) == length && !strncmp(a, b, length);
		pair.of[BEFORE] = take_id(&a);
		pair.of[AFTER] = take_id(&b);
		if (!same && !map_find(&paths->id_pairs, pair))
			return false;
	}
	return *a == *b;
}

/* Returns @name with a * for each id. The caller frees it. */
static char *mask_ids(const struct paths *paths, const char *name)
{
	char *masked = must(strdup(name)), *out = masked;

	while (*name) {
		const char *start = name;
		uint32_t id = take_id(&name);

		name += name == start;
		if (id && map_find(&paths->ids, id))
			*out++ = '*';
		else
			out = mempcpy(out, start, name - start);
	}
	*out = '\0';
	return masked;
}

static bool is_scratch(const struct diff_path *path, enum side side)
{
	return path->made & path->removed & BIT(side);
}

static bool may_be_random(const struct diff_path *path, enum side side)
{
	const struct path *parent = path->path.parent;
	const char *directory = parent ? parent->name : "";

	return (path->made_anew & BIT(side)) || !strcmp(directory, "tmp") || !strcmp(directory, "shm");
}

static enum side only_side(const struct diff_path *path)
{
	return path->seen & BIT(BEFORE) ? BEFORE : AFTER;
}

static struct name_shape shape_of(const struct diff_path *path)
{
	return (struct name_shape){ path->path.parent, path->path.length };
}

void paths_finish(struct paths *paths)
{
	struct diff_path *path, **sample;

	list_for_each(path, &paths->tree.all) {
		char *masked;

		if (path->seen == BOTH_SIDES)
			continue;
		if (may_be_random(path, only_side(path))) {
			sample = map_at(&paths->samples[only_side(path)], shape_of(path));
			*sample = *sample ?: path;
		}
		masked = mask_ids(paths, path->path.name);
		if (strcmp(masked, path->path.name) != 0)
			map_at(&paths->patterns, masked);
		free(masked);
	}
}

static bool look_random(const struct diff_path *a, const struct diff_path *b)
{
	size_t first = 0, end = a->path.length;

	if (a->path.length != b->path.length || !may_be_random(a, BEFORE) || !may_be_random(b, AFTER))
		return false;
	while (first < end && a->path.name[first] == b->path.name[first])
		first++;
	while (first < end && a->path.name[end - 1] == b->path.name[end - 1])
		end--;
	return end - first >= LEAST_RANDOM;
}

static bool name_is_used(const struct paths *paths, const struct diff_path *parent, enum side side,
			 const struct diff_path *path)
{
	path = path_find(&paths->tree, parent, path->path.name, path->path.length);
	return path && (path->seen & BIT(side));
}

static bool names_match(const struct paths *paths, struct diff_path *a, struct diff_path *b)
{
	if (a->partner == b || path_same_name(&a->path, &b->path) ||
	    differ_in_ids(paths, a->path.name, b->path.name))
		return true;
	/* A name that both runs use is not random: they only used it in another order. */
	if (a->partner || b->partner || name_is_used(paths, b->path.parent, AFTER, a) ||
	    name_is_used(paths, a->path.parent, BEFORE, b))
		return false;
	if (!(is_scratch(a, BEFORE) && is_scratch(b, AFTER)) && !look_random(a, b))
		return false;
	a->partner = b;
	b->partner = a;
	return true;
}

bool paths_match(const struct paths *paths, struct diff_path *before, struct diff_path *after)
{
	for (; before != after; before = before->path.parent, after = after->path.parent)
		if (!before || !after || !names_match(paths, before, after))
			return false;
	return true;
}

/* A name that is first used after the runs have diverged has no partner, so a sample is used. */
static bool is_temporary(const struct paths *paths, const struct diff_path *path)
{
	enum side side = only_side(path);
	struct diff_path **sample;

	if (path->seen == BOTH_SIDES)
		return false;
	if (path->partner || is_scratch(path, side))
		return true;
	sample = map_find(&paths->samples[!side], shape_of(path));
	return sample && (side == BEFORE ? look_random(path, *sample) : look_random(*sample, path));
}

static void put_pattern(FILE *out, const struct paths *paths, const struct diff_path *path)
{
	const char *extension = strrchr(path->path.name, '.') ?: "";
	char *masked = mask_ids(paths, path->path.name);

	/* A random name may hold an id by chance, so its pattern does not depend on that. */
	if (is_temporary(paths, path))
		fprintf(out, "*%s", strlen(extension) <= MAX_EXTENSION && !strpbrk(extension, DIGITS) ?
			extension : "");
	else
		fputs(map_find(&paths->patterns, masked) ? masked : path->path.name, out);
	free(masked);
}

char *paths_pattern(const struct paths *paths, const char *text)
{
	const struct diff_path *path = NULL;
	char *pattern;
	size_t size;
	FILE *out = must(open_memstream(&pattern, &size));

	for (const char *at = text; at;) {
		size_t length = strcspn(at, "/");

		path = path_find(&paths->tree, path, at, length_before_serial(at, length));
		if (!path) {
			fputs(at, out);
			break;
		}
		put_pattern(out, paths, path);
		at = next_component(at + length);
		if (at || !length)
			putc('/', out);
	}
	return must(fclose(out) ? NULL : pattern);
}

void paths_free(struct paths *paths)
{
	path_tree_free(&paths->tree);
	for_each_side(side)
		map_free(&paths->samples[side]);
	map_free(&paths->id_pairs);
	map_free(&paths->ids);
	map_free(&paths->patterns);
}
