// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cmd/diff/paths.h"

#define DIGITS		"0123456789"
#define BOTH_SIDES	(BIT(BEFORE) | BIT(AFTER))
/* mkstemp() draws six characters, of which the outer ones may agree by chance. */
#define LEAST_RANDOM	4
#define MAX_EXTENSION	4

/* One component. The root directory has an empty name. */
struct path {
	const char *name;
	size_t length;
	struct path *parent;
	void *children;
	struct path *real;	/* what opening it led to */
	struct path *twin;
	uint64_t written[NR_SIDES];
	uint32_t writer[NR_SIDES];	/* the last */
	uint8_t seen, made, made_anew, removed, contested;	/* a bit for each side */
	char text[];
};

struct id_pair {
	uint32_t of[NR_SIDES];
};

static int compare_paths(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	return compare_numbers(a->length, b->length) ?: memcmp(a->name, b->name, a->length);
}

static struct path *find_child(const struct paths *paths, const struct path *parent,
			       const char *name, size_t length)
{
	struct path key = { .name = name, .length = length };
	struct path **slot = tfind(&key, parent ? &parent->children : &paths->roots, compare_paths);

	return slot ? *slot : NULL;
}

static struct path *add_child(struct paths *paths, struct path *parent, const char *name,
			      size_t length)
{
	struct path *path = must(calloc(1, sizeof(*path) + length + 1));

	path->name = memcpy(path->text, name, length);
	path->length = length;
	path->parent = parent;
	must(tsearch(path, parent ? &parent->children : &paths->roots, compare_paths));
	list_add(&paths->all, path);
	return path;
}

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

struct path *paths_add(struct paths *paths, enum side side, const struct trace_name *name)
{
	struct path *path = NULL;

	for (const char *at = name ? name->text : NULL; at;) {
		size_t length = strcspn(at, "/"), kept = length_before_serial(at, length);

		path = find_child(paths, path, at, kept) ?: add_child(paths, path, at, kept);
		path->seen |= BIT(side);
		at = next_component(at + length);
	}
	return path;
}

static void note_made(struct path *path, enum side side, bool anew)
{
	if (path) {
		path->made |= BIT(side);
		path->made_anew |= anew << side;
	}
}

static void note_removed(struct path *path, enum side side)
{
	if (path)
		path->removed |= BIT(side);
	if (path && path->real)
		path->real->removed |= BIT(side);
}

static void note_written(struct path *path, enum side side, const struct trace_call *call)
{
	if (path->writer[side] && path->writer[side] != call->thread->id)
		path->contested |= BIT(side);
	path->writer[side] = call->thread->id;
	path->written[side] += call->count * call->result;
}

bool path_has_writers(const struct path *path, enum side side)
{
	return path && (path->contested & BIT(side));
}

bool paths_are_contested(const struct path *before, const struct path *after)
{
	return path_has_writers(before, BEFORE) && path_has_writers(after, AFTER) &&
	       before->written[BEFORE] == after->written[AFTER];
}

void paths_note(enum side side, const struct trace_call *call, struct path *name, struct path *other)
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

static int compare_pairs(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct id_pair));
}

static void add_or_free(void *key, void **tree, int (*compare)(const void *, const void *))
{
	if (*(void **)must(tsearch(key, tree, compare)) != key)
		free(key);
}

static void add_pair(void **tree, uint32_t before, uint32_t after)
{
	struct id_pair *pair = must(malloc(sizeof(*pair)));

	*pair = (struct id_pair){ { before, after } };
	add_or_free(pair, tree, compare_pairs);
}

void paths_pair_ids(struct paths *paths, uint32_t before, uint32_t after)
{
	if (before == after)
		return;
	add_pair(&paths->id_pairs, before, after);
	add_pair(&paths->ids, before, 0);
	add_pair(&paths->ids, after, 0);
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
		if (!same && !tfind(&pair, &paths->id_pairs, compare_pairs))
			return false;
	}
	return *a == *b;
}

/* To be freed. */
static char *mask_ids(const struct paths *paths, const char *name)
{
	char *masked = must(strdup(name)), *out = masked;

	while (*name) {
		const char *start = name;
		struct id_pair id = { { take_id(&name), 0 } };

		name += name == start;
		if (id.of[0] && tfind(&id, &paths->ids, compare_pairs))
			*out++ = '*';
		else
			out = mempcpy(out, start, name - start);
	}
	*out = '\0';
	return masked;
}

static bool is_scratch(const struct path *path, enum side side)
{
	return path->made & path->removed & BIT(side);
}

static bool may_be_random(const struct path *path, enum side side)
{
	const char *directory = path->parent ? path->parent->name : "";

	return (path->made_anew & BIT(side)) || !strcmp(directory, "tmp") || !strcmp(directory, "shm");
}

static enum side only_side(const struct path *path)
{
	return path->seen & BIT(BEFORE) ? BEFORE : AFTER;
}

static int compare_shapes(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	return compare_numbers((uintptr_t)a->parent, (uintptr_t)b->parent) ?:
	       compare_numbers(a->length, b->length);
}

void paths_finish(struct paths *paths)
{
	struct path *path;

	list_for_each(path, &paths->all) {
		char *masked;

		if (path->seen == BOTH_SIDES)
			continue;
		if (may_be_random(path, only_side(path)))
			must(tsearch(path, &paths->samples[only_side(path)], compare_shapes));
		masked = mask_ids(paths, path->name);
		if (strcmp(masked, path->name) != 0)
			add_or_free(masked, &paths->patterns, compare_strings);
		else
			free(masked);
	}
}

static bool look_random(const struct path *a, const struct path *b)
{
	size_t first = 0, end = a->length;

	if (a->length != b->length || !may_be_random(a, BEFORE) || !may_be_random(b, AFTER))
		return false;
	while (first < end && a->name[first] == b->name[first])
		first++;
	while (first < end && a->name[end - 1] == b->name[end - 1])
		end--;
	return end - first >= LEAST_RANDOM;
}

static bool has_namesake(const struct paths *paths, const struct path *parent, enum side side,
			 const struct path *path)
{
	const struct path *namesake = find_child(paths, parent, path->name, path->length);

	return namesake && (namesake->seen & BIT(side));
}

static bool names_match(const struct paths *paths, struct path *a, struct path *b)
{
	if (a->twin == b || !compare_paths(a, b) || differ_in_ids(paths, a->name, b->name))
		return true;
	/* A name that both runs use is not random: they came to it in another order. */
	if (a->twin || b->twin || has_namesake(paths, b->parent, AFTER, a) ||
	    has_namesake(paths, a->parent, BEFORE, b))
		return false;
	if (!(is_scratch(a, BEFORE) && is_scratch(b, AFTER)) && !look_random(a, b))
		return false;
	a->twin = b;
	b->twin = a;
	return true;
}

bool paths_match(const struct paths *paths, struct path *before, struct path *after)
{
	for (; before != after; before = before->parent, after = after->parent)
		if (!before || !after || !names_match(paths, before, after))
			return false;
	return true;
}

/* Those that come after the runs have parted have no twins. */
static bool is_temporary(const struct paths *paths, const struct path *path)
{
	enum side side = only_side(path);
	struct path **sample;

	if (path->seen == BOTH_SIDES)
		return false;
	if (path->twin || is_scratch(path, side))
		return true;
	sample = tfind(path, &paths->samples[!side], compare_shapes);
	return sample && (side == BEFORE ? look_random(path, *sample) : look_random(*sample, path));
}

static void put_pattern(FILE *out, const struct paths *paths, const struct path *path)
{
	const char *extension = strrchr(path->name, '.') ?: "";
	char *masked = mask_ids(paths, path->name);

	/* A random name may hold an id by chance, so its pattern does not depend on that. */
	if (is_temporary(paths, path))
		fprintf(out, "*%s", strlen(extension) <= MAX_EXTENSION && !strpbrk(extension, DIGITS) ?
			extension : "");
	else
		fputs(tfind(masked, &paths->patterns, compare_strings) ? masked : path->name, out);
	free(masked);
}

char *paths_pattern(const struct paths *paths, const char *text)
{
	const struct path *path = NULL;
	char *pattern;
	size_t size;
	FILE *out = must(open_memstream(&pattern, &size));

	for (const char *at = text; at;) {
		size_t length = strcspn(at, "/");

		path = find_child(paths, path, at, length_before_serial(at, length));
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

char *path_text(const struct path *path)
{
	size_t size = 0;
	char *text;

	if (!path->parent && !path->length)
		return must(strdup("/"));
	for (const struct path *at = path; at; at = at->parent)
		size += at->length + 1;
	text = must(malloc(size));
	for (const struct path *at = path; at; at = at->parent) {
		text[--size] = at == path ? '\0' : '/';
		size -= at->length;
		memcpy(text + size, at->name, at->length);
	}
	return text;
}

void paths_free(struct paths *paths)
{
	struct path *path;

	list_for_each(path, &paths->all)
		tdestroy(path->children, keep);
	list_free(&paths->all);
	tdestroy(paths->roots, keep);
	for_each_side(side)
		tdestroy(paths->samples[side], keep);
	tdestroy(paths->id_pairs, free);
	tdestroy(paths->ids, free);
	tdestroy(paths->patterns, free);
}
