// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <search.h>
#include <string.h>

#include "profile/places.h"
#include "profile/profile.h"

/* Renames can nest directories without end, and a damaged trace can make a loop. */
#define MAX_PATH_LENGTH	(2 * PATH_MAX)

static int compare_names(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return a->length != b->length ? compare_numbers(a->length, b->length) :
					memcmp(a->name, b->name, a->length);
}

static bool is_dots(const struct place *place, size_t dots)
{
	return place->length == dots && place->name[0] == '.' && place->name[dots - 1] == '.';
}

static void **children_of(struct places *places, struct place *parent)
{
	return parent ? &parent->children : &places->roots;
}

static struct place *find(struct places *places, struct place *parent, const struct place *key)
{
	struct place **slot = tfind(key, children_of(places, parent), compare_names);

	return slot ? *slot : NULL;
}

static void attach(struct places *places, struct place *place)
{
	must(tsearch(place, children_of(places, place->parent), compare_names));
}

static void detach(struct places *places, struct place *place)
{
	if (find(places, place->parent, place) == place)
		tdelete(place, children_of(places, place->parent), compare_names);
}

static struct place *find_or_add(struct places *places, struct place *parent, const struct place *key)
{
	struct place **slot, *place;

	if (places->all.length >= places->limit || !room_allows(places->room, 0))
		return find(places, parent, key);
	slot = must(tsearch(key, children_of(places, parent), compare_names));
	if (*slot != key)
		return *slot;
	place = must(malloc(sizeof(*place) + key->length));
	*place = (struct place){ .name = place->first_name, .length = key->length, .parent = parent };
	memcpy(place->first_name, key->name, key->length);
	list_add(&places->all, place);
	places->room->bytes += PLACE_BYTES + key->length;
	*slot = place;
	return place;
}

static struct place *step_real(struct places *places, struct place *parent, const struct place *key)
{
	struct place *place = find_or_add(places, parent, key);

	if (place) {
		places->epoch += !!place->same_as;
		place->real = true;
		place->same_as = NULL;
	}
	return place;
}

/* What was put under a link before it was known to be one must still be found. */
static struct place *step_typed(struct places *places, struct place *parent, const struct place *key)
{
	struct place *directory = parent ? place_followed(parent) : NULL;
	struct place *place = find(places, directory, key);

	if (!place && directory != parent)
		place = find(places, parent, key);
	if (!place && directory && directory->real && is_dots(key, 2))
		place = directory->parent ?: directory;
	return place ?: find_or_add(places, directory, key);
}

/* From @place, or from the top if that is NULL. */
static struct place *walk_to(struct places *places, struct place *place, const char *path,
			     const char *end, bool real)
{
	struct place key;

	do {
		key.name = path;
		path = memchr(path, '/', end - path) ?: end;
		key.length = path - key.name;
		if (place && (!key.length || is_dots(&key, 1)))
			continue;
		place = real ? step_real(places, place, &key) : step_typed(places, place, &key);
	} while (place && path++ < end);
	return place;
}

static struct place *walk(struct places *places, const char *path, bool real)
{
	struct shortcut *last = real ? &places->real : &places->typed;
	const char *slash = strrchr(path, '/'), *end = strchr(slash ?: path, '\0');
	size_t length = slash ? (size_t)(slash - path) : SIZE_MAX;

	if (length > sizeof(last->path))
		return walk_to(places, NULL, path, end, real);
	if (last->epoch != places->epoch || last->length != length ||
	    memcmp(last->path, path, length) != 0) {
		last->place = walk_to(places, NULL, path, slash, real);
		last->epoch = places->epoch;
		last->length = length;
		memcpy(last->path, path, length);
	}
	return last->place ? walk_to(places, last->place, slash + 1, end, real) : NULL;
}

struct place *places_real(struct places *places, const char *path)
{
	return walk(places, path, true);
}

struct place *places_typed(struct places *places, const char *path)
{
	return walk(places, path, false);
}

bool place_reads_as(const struct place *typed, const struct place *real)
{
	size_t skip = 0;

	for (int left = MAX_PATH_LENGTH; typed && real && left; typed = typed->parent, left--) {
		if (is_dots(typed, 2))
			skip++;
		else if (skip)
			skip--;
		else if (!compare_names(typed, real))
			real = real->parent;
		else
			return false;
	}
	return !typed && !real;
}

/* Places last as long as the tree, so one can borrow another's name. */
static void take_position(struct places *places, struct place *place, const struct place *position)
{
	place->name = position->name;
	place->length = position->length;
	place->parent = position->parent;
	places->epoch++;
	attach(places, place);
}

void places_move(struct places *places, struct place *from, struct place *to)
{
	detach(places, from);
	detach(places, to);
	take_position(places, from, to);
}

void places_exchange(struct places *places, struct place *a, struct place *b)
{
	struct place before = *a;

	places_move(places, a, b);
	take_position(places, b, &before);
}

char *place_path(const struct place *place)
{
	char buffer[MAX_PATH_LENGTH], *end = buffer + sizeof(buffer), *start = end;

	for (; place && place->length < (size_t)(start - buffer); place = place->parent) {
		start = memcpy(start - place->length, place->name, place->length);
		if (place->parent)
			*--start = '/';
	}
	return must(start == end ? strdup("/") : strndup(start, end - start));
}

char *path_clean(char *path)
{
	char *out = path;

	for (const char *at = path; *at; at++) {
		bool after_slash = out > path && out[-1] == '/';

		if (!after_slash || (*at != '/' && (*at != '.' || (at[1] && at[1] != '/'))))
			*out++ = *at;
	}
	out -= out > path + 1 && out[-1] == '/';
	*out = '\0';
	return path;
}

void places_free(struct places *places)
{
	struct place *place;

	list_for_each(place, &places->all)
		tdestroy(place->children, keep);
	tdestroy(places->roots, keep);
	list_free(&places->all);
}
