// SPDX-License-Identifier: GPL-2.0-only
/* An open tells both the path as typed and the file's real one. They differ by links. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/replay/survey.h"

static void note_contested(struct tree *tree, const struct act *act)
{
	if (!act_creates(act) && !op_changes_entry(act->op))
		return;
	tree_contest(tree, act->name->text);
	if (act->other)
		tree_contest(tree, act->other->text);
}

static struct node *node_at(struct tree *tree, const char *path, size_t length, unsigned int flags)
{
	struct walk walk;

	return tree_walk(tree, &walk, path, length, flags);
}

static void note_real(struct tree *tree, const struct act *act)
{
	const struct name *file = act->other;
	struct node *node;

	if (!file || file->kind != IXSTAT_NAME_FILE || S_ISLNK(file->mode))
		return;
	node = node_at(tree, file->text, strlen(file->text), 0);
	if (node && !node->type)
		node->type = S_ISDIR(file->mode) ? NODE_DIRECTORY : NODE_FILE;
	for (; node && !node->real; node = node->origin->directory)
		node->real = true;
}

/* The length of a path less its last name. */
static size_t shorten(const char *path, size_t length)
{
	while (length && path[length - 1] == '/')
		length--;
	while (length && path[length - 1] != '/')
		length--;
	return length;
}

static bool end_alike(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t length;

	a += shorten(a, a_length);
	b += shorten(b, b_length);
	length = strcspn(a, "/");
	return length && length == strcspn(b, "/") && !memcmp(a, b, length);
}

static bool make_link(struct tree *tree, struct node *node, const char *target, size_t length)
{
	if (!node || node->real || node->type == NODE_LINK)
		return false;
	node->type = NODE_LINK;
	node->target = plan_text(tree->plan, target, length - (length > 1 && target[length - 1] == '/'));
	return true;
}

/* An exec under another name may be of a script. */
static bool is_detour(struct tree *tree, const struct act *act)
{
	const char *typed = act->name->text, *real = act->other ? act->other->text : typed;

	if (!strcmp(typed, real) || act->other->kind != IXSTAT_NAME_FILE || *real != '/')
		return false;
	if (act->op != IXSTAT_OP_OPEN && !end_alike(typed, strlen(typed), real, strlen(real)))
		return false;
	return node_at(tree, typed, strlen(typed), WALK_FOLLOW) != node_at(tree, real, strlen(real), 0);
}

/* The link is taken to be as near the start as it can, where it explains the most. */
static void find_directory_link(struct tree *tree, const struct act *act)
{
	size_t typed[NAME_MAX], real[NAME_MAX], depth = 0;

	if (!is_detour(tree, act))
		return;
	typed[0] = strlen(act->name->text);
	real[0] = strlen(act->other->text);
	while (depth + 1 < NAME_MAX &&
	       end_alike(act->name->text, typed[depth], act->other->text, real[depth])) {
		typed[depth + 1] = shorten(act->name->text, typed[depth]);
		real[depth + 1] = shorten(act->other->text, real[depth]);
		depth++;
	}
	while (depth && !make_link(tree, node_at(tree, act->name->text, typed[depth], 0),
				   act->other->text, real[depth]))
		depth--;
}

static void find_last_link(struct tree *tree, const struct act *act)
{
	if (is_detour(tree, act))
		make_link(tree, node_at(tree, act->name->text, strlen(act->name->text), WALK_FOLLOW),
			  act->other->text, strlen(act->other->text));
}

/* Its text is not recorded, and nothing was opened through it. */
static void find_read_link(struct tree *tree, const struct act *act)
{
	char buffer[PATH_MAX], *target;
	struct node *node;

	if (act->variant != IXSTAT_VARIANT_READLINK)
		return;
	node = node_at(tree, act->name->text, strlen(act->name->text), 0);
	if (!node || node->type)
		return;
	target = tree_path(buffer, tree->root, tree_spare(tree)->origin, true);
	*--target = '/';
	make_link(tree, node, target, strlen(target));
}

void survey(struct tree *tree)
{
	static void (*const passes[])(struct tree *, const struct act *) = {
		note_contested, note_real, find_directory_link, find_last_link, find_read_link,
	};
	const struct step *step;

	for (size_t pass = 0; pass < ARRAY_SIZE(passes); pass++)
		list_for_each(step, &tree->plan->steps)
			for (const struct act *act = step->acts; act < step->acts + step->nr_acts; act++)
				if (act->name && act->result >= 0)
					passes[pass](tree, act);
}
