// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>

#include "cmd/replay/planner.h"

#define MAX_LINKS	40	/* as Linux has it */
#define SPARES		"/.ixstat"

struct inode *vfs_new_inode(struct vfs *vfs, enum inode_type type)
{
	struct inode *inode = plan_alloc(vfs->plan, sizeof(*inode));

	inode->type = type;
	inode->found = true;
	inode->type_known = true;
	return inode;
}

void inode_set_type(struct inode *inode, enum inode_type type)
{
	if (!inode || inode->type_known || inode->type == INODE_LINK)
		return;
	inode->type = type;
	inode->type_known = true;
}

static void add_original(struct vfs *vfs, struct dentry *entry)
{
	entry->inode = plan_alloc(vfs->plan, sizeof(*entry->inode));
	*entry->inode = (struct inode){ .origin = entry, .entry = entry, .nr_names = 1 };
	list_add(&vfs->originals, entry->inode);
}

static struct dentry *look_up(struct vfs *vfs, struct inode *directory, const char *name,
			      size_t length)
{
	struct dentry *entry = path_find(&vfs->entries, directory, name, length);

	if (!entry) {
		entry = plan_alloc(vfs->plan, sizeof(*entry));
		entry->path = (struct path){ plan_text(vfs->plan, name, length), directory,
					     .length = length };
		entry->changes = map_find(&vfs->changed_names, MAP_BYTES(name, length));
		path_insert(&vfs->entries, &entry->path);
		if (directory->origin)
			add_original(vfs, entry);
	}
	if (vfs->deps && entry->changes)
		deps_shared(vfs->deps, &entry->users);
	return entry;
}

static struct dentry *step_to(struct vfs *vfs, struct inode *directory, const char *name,
			      size_t length)
{
	if (length == 1 && *name == '.')
		return directory->entry;
	if (length == 2 && !memcmp(name, "..", 2))
		return (directory_of(directory->entry) ?: directory)->entry;
	return look_up(vfs, directory, name, length);
}

/* Returns 0, or why the walk cannot go on through it. */
static int pass(struct vfs *vfs, struct inode *inode, bool is_last, unsigned int flags)
{
	if (!inode)
		return ENOENT;
	if (flags & WALK_PARENTS_FOUND)
		inode_set_type(inode, INODE_DIRECTORY);
	else if (!inode->type_known && inode->type != INODE_LINK)
		inode->type = INODE_DIRECTORY;
	if (inode->type == INODE_FILE)
		return ENOTDIR;
	inode->traversed |= !!vfs->deps;
	inode->found |= is_last ? (flags & WALK_FOUND) == WALK_FOUND : !!(flags & WALK_PARENTS_FOUND);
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

/* Returns the end of the path, which it did not reach. */
static const char *walk_rest(struct vfs *vfs, struct walk *walk, unsigned int flags)
{
	struct inode *directory = vfs->root;
	const char *at = walk->rest;
	int links = 0;

	while (!walk->error && *(at += strspn(at, "/"))) {
		size_t length = strcspn(at, "/");
		struct inode *inode;
		bool is_last;

		if (length > NAME_MAX) {
			walk->error = ENAMETOOLONG;
			break;
		}
		walk->entry = step_to(vfs, directory, at, length);
		inode = walk->entry->inode;
		at += length;
		is_last = !at[strspn(at, "/")];
		if (is_last && !(inode && inode->type == INODE_LINK && flags & WALK_FOLLOW))
			break;
		walk->error = pass(vfs, inode, is_last, flags);
		if (walk->error || inode->type == INODE_DIRECTORY) {
			directory = inode;
		} else if (++links > MAX_LINKS || !expand(walk, at, inode->target)) {
			walk->error = ELOOP;
		} else {
			at = walk->rest;
			directory = *at == '/' ? vfs->root : directory;
			walk->entry = directory->entry;
		}
	}
	return at;
}

struct inode *vfs_walk(struct vfs *vfs, struct walk *walk, const char *path, size_t length,
		       unsigned int flags)
{
	struct inode *inode;
	const char *rest;

	walk->entry = vfs->root->entry;
	walk->error = length < sizeof(walk->rest) ? 0 : ENAMETOOLONG;
	*(char *)mempcpy(walk->rest, path, walk->error ? 0 : length) = '\0';
	rest = walk_rest(vfs, walk, flags);
	memmove(walk->rest, rest, strlen(rest) + 1);
	inode = walk->error ? NULL : walk->entry->inode;
	if (inode && (flags & WALK_FOUND) == WALK_FOUND)
		inode->found = true;
	return inode;
}

struct inode *inode_at(struct vfs *vfs, const char *path, size_t length, unsigned int flags)
{
	struct walk walk;

	return vfs_walk(vfs, &walk, path, length, flags);
}

struct inode *vfs_spare_inode(struct vfs *vfs)
{
	struct inode *inode = NULL;
	char path[64];

	/* If the recorded run was itself a replay, some of these names are in use. */
	for (int tries = 0; !inode || !inode->origin || inode->found || inode->type; tries++) {
		int length = sprintf(path, SPARES "%s%u", tries ? "-" : "/", ++vfs->nr_spares);

		inode = inode_at(vfs, path, length, 0);
	}
	directory_of(inode->origin)->found = true;
	inode_set_type(directory_of(inode->origin), INODE_DIRECTORY);
	return inode;
}

char *vfs_path(char buffer[PATH_MAX], const struct inode *base, const struct dentry *entry,
	       bool originally)
{
	char *end = buffer + PATH_MAX - 1, *start = end;

	*end = '\0';
	while (entry != (originally ? base->origin : base->entry)) {
		if (!directory_of(entry) || entry->path.length + 1 > (size_t)(start - buffer))
			return NULL;
		if (start != end)
			*--start = '/';
		start = memcpy(start - entry->path.length, entry->path.name, entry->path.length);
		entry = originally ? directory_of(entry)->origin : directory_of(entry)->entry;
	}
	if (start == end)
		*--start = '.';
	return start;
}

void vfs_init(struct vfs *vfs, struct plan *plan)
{
	struct dentry *top = plan_alloc(plan, sizeof(*top));

	*vfs = (struct vfs){ .plan = plan };
	top->path.name = "";
	add_original(vfs, top);
	vfs->root = top->inode;
	inode_set_type(vfs->root, INODE_DIRECTORY);
	vfs->root->real = true;
	vfs->root->found = true;
}

void vfs_free(struct vfs *vfs)
{
	path_tree_free(&vfs->entries);
	map_free(&vfs->changed_names);
	free(vfs->originals.items);
}
