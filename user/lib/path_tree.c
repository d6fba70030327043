// SPDX-License-Identifier: GPL-2.0-only
/*
 * One hash table finds every path by its parent and name. It is not a lib/map.h, whose 56 bytes
 * an entry and copy of the key would not fit the memory that "ixstat run" counts for a path.
 */
#include <limits.h>

#include "lib/map.h"
#include "lib/path_tree.h"

#define FIRST_BUCKETS	64
/* Renames can nest directories without end, and a damaged trace can make a loop. */
#define MAX_TEXT	(2 * PATH_MAX)

/* Returns the pointer to that path, or the NULL that ends its bucket. */
static ALWAYS_INLINE struct path **slot_of(const struct path_tree *tree, const void *parent,
					   const char *name, size_t length)
{
	unsigned int hash = map_hash((uintptr_t)parent, name, length);
	struct path **slot = &tree->buckets[hash & (tree->nr_buckets - 1)];

	while (*slot && ((*slot)->parent != parent || !path_has_name(*slot, name, length)))
		slot = &(*slot)->next_in_bucket;
	return slot;
}

void *path_find(const struct path_tree *tree, const void *parent, const char *name, size_t length)
{
	return tree->buckets ? *slot_of(tree, parent, name, length) : NULL;
}

static void grow(struct path_tree *tree)
{
	struct path_tree old = *tree;

	tree->nr_buckets = 2 * old.nr_buckets ?: FIRST_BUCKETS;
	tree->buckets = must(calloc(tree->nr_buckets, sizeof(struct path *)));
	for (size_t i = 0; i < old.nr_buckets; i++) {
		for (struct path *path = old.buckets[i], *next; path; path = next) {
			next = path->next_in_bucket;
			path->next_in_bucket = NULL;
			*slot_of(tree, path->parent, path->name, path->length) = path;
		}
	}
	free(old.buckets);
}

void path_insert(struct path_tree *tree, struct path *path)
{
	struct path **slot, *parent = path->parent;

	if (tree->nr_inserted == tree->nr_buckets)
		grow(tree);
	slot = slot_of(tree, parent, path->name, path->length);
	if (*slot)
		return;
	*slot = path;
	path->next_in_bucket = NULL;
	tree->nr_inserted++;
	if (parent)
		parent->nr_children++;
}

void *path_add(struct path_tree *tree, void *parent, const char *name, size_t length, size_t size)
{
	struct path *path = memset(must(malloc(size + length + 1)), 0, size);

	path->name = (char *)path + size;
	*(char *)mempcpy((char *)path + size, name, length) = '\0';
	path->length = length;
	path->parent = parent;
	list_add(&tree->all, path);
	path_insert(tree, path);
	return path;
}

static void detach(struct path_tree *tree, struct path *path)
{
	struct path **slot = slot_of(tree, path->parent, path->name, path->length);
	struct path *parent = path->parent;

	if (*slot != path)
		return;
	*slot = path->next_in_bucket;
	tree->nr_inserted--;
	if (parent)
		parent->nr_children--;
}

/* Paths last as long as the tree, so one can borrow another's name. */
static void take_position(struct path_tree *tree, struct path *path, const struct path *position)
{
	path->name = position->name;
	path->length = position->length;
	path->parent = position->parent;
	path_insert(tree, path);
}

void path_move(struct path_tree *tree, struct path *from, struct path *to)
{
	detach(tree, from);
	detach(tree, to);
	take_position(tree, from, to);
}

void path_exchange(struct path_tree *tree, struct path *a, struct path *b)
{
	struct path before = *a;

	path_move(tree, a, b);
	take_position(tree, b, &before);
}

char *path_text(const struct path *path)
{
	char buffer[MAX_TEXT], *end = buffer + sizeof(buffer), *start = end;

	for (; path && path->length < (size_t)(start - buffer); path = path->parent) {
		start = memcpy(start - path->length, path->name, path->length);
		if (path->parent)
			*--start = '/';
	}
	return must(start == end ? strdup("/") : strndup(start, end - start));
}

void path_tree_free(struct path_tree *tree)
{
	free(tree->buckets);
	list_free(&tree->all);
}
