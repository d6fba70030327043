// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "cmd/replay/tree.h"

#define MAX_LINKS	40	/* as Linux has it */
#define SPARES		"/.ixstat"

static int compare_names(const void *left, const void *right)
{
	const struct dentry *a = left, *b = right;

	return compare_numbers(a->length, b->length) ?: memcmp(a->name, b->name, a->length);
}

static int compare_entries(const void *left, const void *right)
{
	const struct dentry *a = left, *b = right;

	return compare_numbers((uintptr_t)a->directory, (uintptr_t)b->directory) ?:
	       compare_names(a, b);
}

void tree_contest(struct tree *tree, const char *path)
{
	const char *end = path + strlen(path), *start;
	struct dentry key, **slot;

	while (end > path && end[-1] == '/')
		end--;
	for (start = end; start > path && start[-1] != '/';)
		start--;
	key = (struct dentry){ .name = start, .length = end - start };
	slot = must(tsearch(&key, &tree->contested, compare_names));
	if (*slot == &key)
		*slot = memcpy(plan_alloc(tree->plan, sizeof(key)), &key, sizeof(key));
}

struct node *tree_node(struct tree *tree, enum node_type type)
{
	struct node *node = plan_alloc(tree->plan, sizeof(*node));

	node->type = type;
	node->sure = true;
	node->settled = true;
	return node;
}

void tree_settle(struct node *node, enum node_type type)
{
	if (!node || node->settled || node->type == NODE_LINK)
		return;
	node->type = type;
	node->settled = true;
}

static void add_original(struct tree *tree, struct dentry *entry)
{
	entry->node = plan_alloc(tree->plan, sizeof(*entry->node));
	*entry->node = (struct node){ .origin = entry, .entry = entry, .nr_names = 1 };
	list_add(&tree->originals, entry->node);
}

static struct dentry *look_up(struct tree *tree, struct node *directory, const char *name,
			     size_t length)
{
	struct dentry key = { .directory = directory, .name = name, .length = length };
	struct dentry **slot = must(tsearch(&key, &tree->entries, compare_entries)), *entry = *slot;

	if (entry == &key) {
		key.name = plan_text(tree->plan, name, length);
		key.contested = tfind(&key, &tree->contested, compare_names);
		entry = memcpy(plan_alloc(tree->plan, sizeof(key)), &key, sizeof(key));
		*slot = entry;
		if (directory->origin)
			add_original(tree, entry);
	}
	if (tree->order && entry->contested)
		order_share(tree->order, &entry->turn);
	return entry;
}

static struct dentry *step_to(struct tree *tree, struct node *directory, const char *name,
			     size_t length)
{
	if (length == 1 && *name == '.')
		return directory->entry;
	if (length == 2 && !memcmp(name, "..", 2))
		return (directory->entry->directory ?: directory)->entry;
	return look_up(tree, directory, name, length);
}

/* Returns 0, or why the walk cannot go on through it. */
static int pass(struct tree *tree, struct node *node, bool is_last, unsigned int flags)
{
	if (!node)
		return ENOENT;
	if (flags & WALK_LED)
		tree_settle(node, NODE_DIRECTORY);
	else if (!node->settled && node->type != NODE_LINK)
		node->type = NODE_DIRECTORY;
	if (node->type == NODE_FILE)
		return ENOTDIR;
	node->passed |= !!tree->order;
	node->sure |= is_last ? (flags & WALK_FOUND) == WALK_FOUND : !!(flags & WALK_LED);
	return 0;
}

/* Puts a link's text before what is left to walk. */
static bool expand(struct walk *walk, const char *rest, const char *target)
{
	size_t length = strlen(target), left = strlen(rest) + 1;

	if (!length || length + left > sizeof(walk->rest))
		return false;
	memmove(walk->rest + length, rest, left);
	memcpy(walk->rest, target, length);
	return true;
}

/* Returns what is left. */
static const char *walk_rest(struct tree *tree, struct walk *walk, unsigned int flags)
{
	struct node *directory = tree->root;
	const char *at = walk->rest;
	int links = 0;

	while (!walk->error && *(at += strspn(at, "/"))) {
		size_t length = strcspn(at, "/");
		struct node *node;
		bool is_last;

		if (length > NAME_MAX) {
			walk->error = ENAMETOOLONG;
			break;
		}
		walk->entry = step_to(tree, directory, at, length);
		node = walk->entry->node;
		at += length;
		is_last = !at[strspn(at, "/")];
		if (is_last && !(node && node->type == NODE_LINK && flags & WALK_FOLLOW))
			break;
		walk->error = pass(tree, node, is_last, flags);
		if (walk->error || node->type == NODE_DIRECTORY) {
			directory = node;
		} else if (++links > MAX_LINKS || !expand(walk, at, node->target)) {
			walk->error = ELOOP;
		} else {
			at = walk->rest;
			directory = *at == '/' ? tree->root : directory;
			walk->entry = directory->entry;
		}
	}
	return at;
}

struct node *tree_walk(struct tree *tree, struct walk *walk, const char *path, size_t length,
		       unsigned int flags)
{
	struct node *node;
	const char *rest;

	walk->entry = tree->root->entry;
	walk->error = length < sizeof(walk->rest) ? 0 : ENAMETOOLONG;
	*(char *)mempcpy(walk->rest, path, walk->error ? 0 : length) = '\0';
	rest = walk_rest(tree, walk, flags);
	memmove(walk->rest, rest, strlen(rest) + 1);
	node = walk->error ? NULL : walk->entry->node;
	if (node && (flags & WALK_FOUND) == WALK_FOUND)
		node->sure = true;
	return node;
}

struct node *tree_spare(struct tree *tree)
{
	struct node *node = NULL;
	struct walk walk;
	char path[64];

	/* A recording of a replay has used some. */
	for (int tries = 0; !node || !node->origin || node->sure || node->type; tries++) {
		int length = sprintf(path, SPARES "%s%u", tries ? "-" : "/", ++tree->nr_spares);

		node = tree_walk(tree, &walk, path, length, 0);
	}
	node->origin->directory->sure = true;
	tree_settle(node->origin->directory, NODE_DIRECTORY);
	return node;
}

char *tree_path(char buffer[PATH_MAX], const struct node *base, const struct dentry *entry,
		bool originally)
{
	char *end = buffer + PATH_MAX - 1, *start = end;

	*end = '\0';
	while (entry != (originally ? base->origin : base->entry)) {
		if (!entry->directory || entry->length + 1 > (size_t)(start - buffer))
			return NULL;
		if (start != end)
			*--start = '/';
		start = memcpy(start - entry->length, entry->name, entry->length);
		entry = originally ? entry->directory->origin : entry->directory->entry;
	}
	if (start == end)
		*--start = '.';
	return start;
}

void tree_init(struct tree *tree, struct plan *plan)
{
	struct dentry *top = plan_alloc(plan, sizeof(*top));

	*tree = (struct tree){ .plan = plan };
	top->name = "";
	add_original(tree, top);
	tree->root = top->node;
	tree_settle(tree->root, NODE_DIRECTORY);
	tree->root->real = true;
	tree->root->sure = true;
}

void tree_free(struct tree *tree)
{
	tdestroy(tree->entries, keep);
	tdestroy(tree->contested, keep);
	free(tree->originals.items);
}
