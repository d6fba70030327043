// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cmd/replay/spelling.h"
#include "lib/intern.h"

const char *spell_real(struct tree *tree, const struct dentry *entry, bool originally)
{
	char buffer[PATH_MAX], *path = tree_path(buffer, tree->root, entry, originally);

	return path ? intern(path) : NULL;
}

const char *spell_link(const struct plan *plan, const char *text)
{
	return plan->chroots ? text : "nowhere";
}

/* The length of the directory that the call began in. After a chdir, that is its goal. */
static size_t start_of(const struct act *act, const struct name *name)
{
	if (name->kind != IXSTAT_NAME_PATH || name->size > strlen(name->text) ||
	    act->variant == IXSTAT_VARIANT_CHDIR)
		return 0;
	return name->size;
}

static struct node *base_of(struct tree *tree, const struct act *act, const struct name *name)
{
	size_t start = start_of(act, name);
	struct node *base;
	struct walk walk;

	base = start ? tree_walk(tree, &walk, name->text, start, WALK_FOLLOW | WALK_FOUND) : NULL;
	tree_settle(base, NODE_DIRECTORY);
	return base && base->type == NODE_DIRECTORY ? base : NULL;
}

static const char *as_typed(const struct act *act, const struct name *name, bool has_base)
{
	const char *text = name->text + (has_base ? start_of(act, name) : 0);

	return *text ? text : ".";
}

/* An entry's name is never "..", and what the walk did not reach loses its dots. */
static const char *downwards(const struct node *base, const struct walk *walk)
{
	char buffer[PATH_MAX], *path = tree_path(buffer, base, walk->entry, false);
	char whole[PATH_MAX];

	if (!path || walk->error == ELOOP ||
	    snprintf(whole, sizeof(whole), "%s%s%s", path, walk->error ? "/" : "",
		     walk->error ? walk->rest : "") >= PATH_MAX)
		return NULL;
	for (char *at = whole + strlen(path); (at = strstr(at, "/..")); at++)
		if (!at[3] || at[3] == '/')
			memset(at + 1, '_', 2);
	return intern(whole);
}

bool spell_first(struct tree *tree, struct act *act, const struct walk *walk)
{
	struct node *base = base_of(tree, act, act->name);

	act->base_path = base ? spell_real(tree, base->entry, false) : NULL;
	act->base = act->base_path ? base : NULL;
	if (tree->plan->chroots) {
		act->path = as_typed(act, act->name, act->base);
	} else {
		act->path = act->base ? downwards(base, walk) : NULL;
		act->base = act->path ? base : NULL;
		act->path = act->path ?: downwards(tree->root, walk);
	}
	return act->path && strlen(act->path) < PATH_MAX;
}

bool spell_second(struct tree *tree, struct act *act, const struct walk *walk)
{
	bool shares_base = act->base && base_of(tree, act, act->other) == act->base;

	if (tree->plan->chroots) {
		act->path2 = as_typed(act, act->other, shares_base);
	} else {
		act->path2 = shares_base ? downwards(act->base, walk) : NULL;
		shares_base = act->path2;
		act->path2 = act->path2 ?: downwards(tree->root, walk);
	}
	act->path2_from_root = !shares_base;
	return act->path2 && strlen(act->path2) < PATH_MAX;
}
