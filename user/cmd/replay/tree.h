/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A model of the files that the run saw. Whatever a path reaches in a directory that
 * was there before the run may have been there too, until some call settles it.
 */
#ifndef IXSTAT_REPLAY_TREE_H
#define IXSTAT_REPLAY_TREE_H

#include <limits.h>

#include "cmd/replay/order.h"

enum node_type { NODE_UNKNOWN, NODE_DIRECTORY, NODE_FILE, NODE_LINK };

struct node {
	enum node_type type;
	struct dentry *origin;	/* where it was before the run; NULL if the run made it */
	struct dentry *entry;	/* where it was last put */
	const char *target;	/* of a link */
	uint32_t nr_names;
	bool real;		/* the kernel gave its path, so it is no link */
	bool sure;		/* a call found it */
	bool settled;		/* a call showed its type, which is a guess until then */
	bool passed, missed;	/* by calls that failed */
	bool doubted;		/* a call missed either this or another */
	const struct node *successor;	/* renamed over it, and so of its type */
	bool removed;
	struct turn turn;

	bool sized, resized;
	uint64_t input_size, size;	/* of a directory, the bytes of its listing */
	uint64_t added_bytes;		/* by the run: to the disk, or to that listing */
	struct input *input;
};

struct dentry {
	struct node *directory, *node;	/* either may be NULL */
	const char *name;
	size_t length;
	bool contested;		/* the run makes or removes something of this name */
	struct turn turn;
};

struct tree {
	struct plan *plan;
	struct order *order;	/* NULL while it is being surveyed */
	struct node *root;
	void *entries, *contested;
	struct list originals;	/* nodes with an origin, each after its directory */
	uint32_t nr_spares;
};

#define WALK_FOLLOW	0x1	/* a link at the end */
#define WALK_LED	0x2	/* all before the end is known to be there */
#define WALK_FOUND	(0x4 | WALK_LED)

struct walk {
	struct dentry *entry;	/* the last that it reached */
	int error;
	char rest[2 * PATH_MAX];	/* that it did not get to */
};

void tree_init(struct tree *tree, struct plan *plan);
void tree_free(struct tree *tree);

/* Before any walk. */
void tree_contest(struct tree *tree, const char *path);

/* From the root. Returns the node at the end, or NULL. It always sets an entry. */
struct node *tree_walk(struct tree *tree, struct walk *walk, const char *path, size_t length,
		       unsigned int flags);

/* One that no entry holds yet. */
struct node *tree_node(struct tree *tree, enum node_type type);

/* A call has shown it to be of this type, unless it is a link. @node may be NULL. */
void tree_settle(struct node *node, enum node_type type);

/* An original in a directory of the replay's own. */
struct node *tree_spare(struct tree *tree);

/*
 * Writes the way from @base down to @entry, now or before the run. Returns
 * NULL if there is none, or it is too long. It ends at the end of @buffer.
 */
char *tree_path(char buffer[PATH_MAX], const struct node *base, const struct dentry *entry,
		bool originally);

#endif
