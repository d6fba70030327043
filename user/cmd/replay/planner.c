// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/replay/contents.h"
#include "cmd/replay/holds.h"
#include "cmd/replay/planner.h"
#include "cmd/replay/spelling.h"
#include "cmd/replay/survey.h"
#include "lib/progress.h"

/* O_TMPFILE includes O_DIRECTORY. */
#define OPEN_FLAGS	(O_ACCMODE | O_APPEND | O_CLOEXEC | O_CREAT | O_DIRECT | O_EXCL | \
			 O_NOATIME | O_NOFOLLOW | O_NONBLOCK | O_PATH | O_SYNC | O_TMPFILE | O_TRUNC)

struct planner {
	struct plan *plan;
	struct order order;
	struct tree tree;
	struct holds holds;
	struct contents contents;
	struct walk first, second;
};

static struct node *walk_to(struct planner *planner, struct walk *walk, const struct name *name,
			    unsigned int flags)
{
	struct node *node = tree_walk(&planner->tree, walk, name->text, strlen(name->text), flags);

	if (node && node->sure)
		order_take(&planner->order, &node->turn);
	return node;
}

static enum node_type type_of(const struct name *file)
{
	return S_ISDIR(file->mode) ? NODE_DIRECTORY : NODE_FILE;
}

/* Its open came before the trace, or from another process. Returns whether it was made. */
static bool adopt(struct planner *planner, struct act *act)
{
	const struct name *file = act->name;
	enum node_type type = type_of(file);
	struct node *node = NULL;
	const char *path;

	if (file->kind == IXSTAT_NAME_FILE)
		node = walk_to(planner, &planner->first, file, WALK_FOLLOW | WALK_FOUND);
	tree_settle(node, type);
	if (!node || node->type != type)
		node = tree_spare(&planner->tree);
	node->sure = true;
	tree_settle(node, type);
	path = spell_real(&planner->tree, node->origin ?: planner->first.entry, node->origin);
	if (!path)
		return false;
	/* The size was taken after the call. */
	contents_seen(node, op_writes(act->op) && act->argument + act->result == file->size ?
			    act->argument : file->size);

	act->opens_handle = !node->origin;
	act->handle = holds_open(&planner->holds, node->origin ? NULL : planner->order.step, file,
				 NO_NUMBER, type == NODE_DIRECTORY ? O_RDONLY : O_RDWR);
	act->handle->node = node;
	act->handle->path = path;
	if (node->origin)
		list_add(&planner->plan->inherited, act->handle);
	return true;
}

static void note_transfer(struct planner *planner, const struct act *act)
{
	struct worker *worker = planner->order.step->worker;
	struct plan *plan = planner->plan;

	if (op_reads(act->op) || op_writes(act->op))
		plan->bytes = capped_sum(plan->bytes, capped_product(planner->order.step->count, act->result));
	if (op_writes(act->op))
		plan->largest_write = max_u64(plan->largest_write, act->result);
	else if (op_reads(act->op) || act->op == IXSTAT_OP_READDIR)
		worker->largest_read = max_u64(worker->largest_read, act->result ?: 1);
	plan->largest_read = max_u64(plan->largest_read, worker->largest_read);
}

static enum manner plan_on_handle(struct planner *planner, struct act *act)
{
	struct step *step = planner->order.step;

	/* That is memory, and would be on the scratch file system here. */
	if (!strncmp(act->name->text + (*act->name->text == '/'), "memfd:", strlen("memfd:")))
		return OMIT;
	if (act->result > MAX_TRANSFER && act->op != IXSTAT_OP_MMAP && act->op != IXSTAT_OP_LOOKUP)
		errx(EXIT_FAILURE, "the recording has a call that moved more than Linux can");
	act->handle = holds_use(&planner->holds, step, act);
	if (!act->handle && adopt(planner, act))
		holds_use(&planner->holds, step, act);
	if (!act->handle)
		return OMIT;
	order_take(&planner->order, &act->handle->node->turn);
	if (act->result < 0)
		return IMITATE;
	contents_use(&planner->contents, act, step->count);
	note_transfer(planner, act);
	return PERFORM;
}

static void put(struct planner *planner, const struct walk *walk, struct node *node)
{
	struct dentry *entry = walk->entry;

	if (walk->error || !entry->directory)
		return;
	order_take(&planner->order, &entry->turn);
	order_share(&planner->order, &entry->directory->turn);
	if (node)
		order_take(&planner->order, &node->turn);
	contents_put(&planner->contents, entry, node);
}

static struct node *make(struct planner *planner, enum node_type type)
{
	struct node *node = tree_node(&planner->tree, type);

	put(planner, &planner->first, node);
	return node;
}

static bool is_exclusive(const struct act *act)
{
	return (act->argument & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
}

static bool has_second(const struct act *act)
{
	return act->op == IXSTAT_OP_RENAME || act->op == IXSTAT_OP_LINK;
}

/* A trace does not tell stat from lstat. A link is followed if it is known to lead somewhere. */
static bool is_on_link(struct planner *planner, const struct act *act)
{
	const char *path = act->name->text;
	struct node *node;

	if (act->op == IXSTAT_OP_OPEN)
		return act->argument & O_NOFOLLOW || is_exclusive(act);
	if (act_creates(act) || act->variant == IXSTAT_VARIANT_READLINK || op_changes_entry(act->op))
		return true;
	if (act->result < 0 || act->op == IXSTAT_OP_TRUNCATE || act->variant == IXSTAT_VARIANT_CHMOD ||
	    act->variant == IXSTAT_VARIANT_CHDIR || act->variant == IXSTAT_VARIANT_STATFS)
		return false;
	node = tree_walk(&planner->tree, &planner->first, path, strlen(path), 0);
	if (!node || node->type != NODE_LINK)
		return false;
	node = tree_walk(&planner->tree, &planner->first, path, strlen(path), WALK_FOLLOW);
	return !node || !(node->sure || (node->real && !node->missed));
}

static void plan_open(struct planner *planner, struct act *act, struct node *node, bool created)
{
	const struct name *file = act->other ?: act->name;
	int flags = (int)(act->argument & OPEN_FLAGS);

	if (!created)
		tree_settle(node, flags & O_DIRECTORY ? NODE_DIRECTORY : type_of(file));
	if (created)
		node = make(planner, NODE_FILE);
	else if (!node || (flags & O_TMPFILE) == O_TMPFILE)
		node = tree_node(&planner->tree, NODE_FILE);
	order_take(&planner->order, &node->turn);
	if (act->other)
		contents_seen(node, file->size);
	if (flags & O_TRUNC)
		contents_truncate(&planner->contents, node, 0);
	/* A pipe that was opened by way of /dev/fd has no name, so nor has its close. */
	act->handle = holds_open(&planner->holds, planner->order.step, file,
				 act->other ? act->result : NO_NUMBER, flags);
	act->handle->node = node;
}

static void plan_rename(struct planner *planner, const struct act *act, struct node *node,
			struct node *target)
{
	bool exchanges = act->argument & RENAME_EXCHANGE;

	if (!node || node == target || planner->second.error || !planner->first.entry->directory ||
	    !planner->second.entry->directory)
		return;
	if (exchanges && !(planner->order.step->count & 1))
		return;
	if (!exchanges && target && target->settled && target->type != NODE_LINK)
		tree_settle(node, target->type);
	else if (!exchanges && target)
		target->successor = node;
	if (exchanges && target) {
		target->nr_names++;
		put(planner, &planner->second, node);
		put(planner, &planner->first, target);
		target->nr_names--;
	} else {
		put(planner, &planner->second, node);
		put(planner, &planner->first, NULL);
	}
}

static void apply(struct planner *planner, struct act *act, struct node *node, struct node *second)
{
	if (act->op == IXSTAT_OP_RMDIR || act->variant == IXSTAT_VARIANT_CHDIR)
		tree_settle(node, NODE_DIRECTORY);
	else if (act->op == IXSTAT_OP_TRUNCATE || act->op == IXSTAT_OP_UNLINK || act->op == IXSTAT_OP_LINK)
		tree_settle(node, NODE_FILE);

	if (act->op == IXSTAT_OP_MKDIR)
		make(planner, NODE_DIRECTORY);
	else if (act->op == IXSTAT_OP_SYMLINK)
		make(planner, NODE_LINK)->target = act->other->text;
	else if (act->variant == IXSTAT_VARIANT_MKNOD)
		make(planner, NODE_FILE);
	else if (act->op == IXSTAT_OP_RMDIR || act->op == IXSTAT_OP_UNLINK)
		put(planner, &planner->first, NULL);
	else if (act->op == IXSTAT_OP_RENAME)
		plan_rename(planner, act, node, second);
	else if (act->op == IXSTAT_OP_LINK && node && node->type != NODE_DIRECTORY)
		put(planner, &planner->second, node);
	else if (act->op == IXSTAT_OP_TRUNCATE && node)
		contents_truncate(&planner->contents, node, act->argument);
	else if (act->variant == IXSTAT_VARIANT_READLINK && node && node->type != NODE_LINK)
		act->variant = IXSTAT_VARIANT_OTHER;
}

static bool set_paths(struct planner *planner, struct act *act)
{
	if (!spell_first(&planner->tree, act, &planner->first))
		return false;
	if (act->op == IXSTAT_OP_SYMLINK)
		act->path2 = spell_link(planner->plan, act->other->text);
	return !has_second(act) || spell_second(&planner->tree, act, &planner->second);
}

/* Not every file system says that an open made the file. */
static bool has_created(struct planner *planner, const struct act *act, unsigned int follow)
{
	struct node *node;

	if (act->op != IXSTAT_OP_OPEN || !act_creates(act))
		return act_creates(act);
	node = walk_to(planner, &planner->first, act->name, follow | WALK_LED);
	if (node && node->sure)
		return false;
	return !node || node->missed || act->argument & IXSTAT_OPEN_CREATED || is_exclusive(act);
}

static enum manner plan_success(struct planner *planner, struct act *act, unsigned int follow)
{
	bool exchanges = act->op == IXSTAT_OP_RENAME && act->argument & RENAME_EXCHANGE;
	bool created = has_created(planner, act, follow);
	struct node *node, *second = NULL;

	node = walk_to(planner, &planner->first, act->name, follow | (created ? WALK_LED : WALK_FOUND));
	if (has_second(act))
		second = walk_to(planner, &planner->second, act->other, exchanges ? WALK_FOUND : WALK_LED);
	if (act->op == IXSTAT_OP_EXEC || !set_paths(planner, act))
		return OMIT;
	if (act->op == IXSTAT_OP_OPEN)
		plan_open(planner, act, node, created);
	else
		apply(planner, act, node, second);
	return PERFORM;
}

/* Returns whether the model can agree that it was not there. */
static bool note_absent(const struct walk *walk, bool of_directory, bool surely)
{
	struct node *node = of_directory ? walk->entry->directory : walk->entry->node;

	if (walk->error || !node)
		return true;
	node->missed |= surely;
	node->doubted = true;
	return !node->sure;
}

static enum manner plan_miss(struct planner *planner, struct act *act)
{
	bool agrees = note_absent(&planner->first, act_creates(act), !has_second(act));

	if (has_second(act))
		agrees |= note_absent(&planner->second, true, !agrees);
	/* A look-up misses just as well, and can change nothing. */
	if (!agrees && act->op != IXSTAT_OP_STAT && act->op != IXSTAT_OP_LOOKUP &&
	    (act->op != IXSTAT_OP_OPEN || act->argument & (O_CREAT | O_TRUNC)))
		act->op = IXSTAT_OP_ACCESS;
	return PERFORM;
}

/* Whether the call fails in this way just because of what it finds. */
static bool fails_by_itself(const struct act *act, const struct node *node, int error)
{
	int flags = act->op == IXSTAT_OP_OPEN ? (int)act->argument : 0;

	switch (-act->result) {
	case EEXIST:
		return node && (act_creates(act) || has_second(act));
	case EINVAL:
		return node && act->variant == IXSTAT_VARIANT_READLINK && node->type != NODE_LINK;
	case ENODATA:
		return node && act->op == IXSTAT_OP_LOOKUP && act->variant == IXSTAT_VARIANT_XATTR;
	case ENOTDIR:
		return error == ENOTDIR ||
		       (flags & O_DIRECTORY && node && node->settled && node->type == NODE_FILE);
	default:
		return false;
	}
}

static enum manner plan_failure(struct planner *planner, struct act *act, unsigned int follow)
{
	bool found = act->result == -EEXIST || (act->op == IXSTAT_OP_LOOKUP &&
						(act->result == -EINVAL || act->result == -ENODATA));
	unsigned int flags = found ? WALK_FOUND : 0;
	struct node *node = walk_to(planner, &planner->first, act->name, follow | flags);

	if (has_second(act))
		node = walk_to(planner, &planner->second, act->other, flags);
	if (!set_paths(planner, act))
		return OMIT;
	if (act->result == -ENOENT)
		return plan_miss(planner, act);
	return act->op != IXSTAT_OP_EXEC && fails_by_itself(act, node, planner->first.error) ? PERFORM :
											       IMITATE;
}

static bool takes_path(const struct act *act)
{
	switch (act->op) {
	case IXSTAT_OP_STAT:
	case IXSTAT_OP_TRUNCATE:
		return act->name->kind == IXSTAT_NAME_PATH;
	case IXSTAT_OP_CHANGE:
		return act->variant == IXSTAT_VARIANT_MKNOD ||
		       (act->name->kind == IXSTAT_NAME_PATH && act->variant != IXSTAT_VARIANT_ALLOCATE);
	case IXSTAT_OP_LOOKUP:
		return act->variant != IXSTAT_VARIANT_ADVISE;
	default:
		return act->op == IXSTAT_OP_OPEN || act->op == IXSTAT_OP_ACCESS ||
		       act->op == IXSTAT_OP_EXEC || op_changes_entry(act->op);
	}
}

static enum manner plan_act(struct planner *planner, struct act *act)
{
	unsigned int follow;

	if (act->op == IXSTAT_OP_OPEN)
		act->argument &= OPEN_FLAGS | IXSTAT_OPEN_CREATED;
	/* sync() has no name either, and would reach every file system. */
	if (!act->name || (!act->other && (has_second(act) || act->op == IXSTAT_OP_SYMLINK)))
		return OMIT;
	if (!takes_path(act))
		return plan_on_handle(planner, act);
	act->on_link = is_on_link(planner, act);
	follow = act->on_link ? 0 : WALK_FOLLOW;
	return act->result < 0 ? plan_failure(planner, act, follow) : plan_success(planner, act, follow);
}

static void plan_step(struct planner *planner, struct step *step)
{
	order_begin(&planner->order, step);
	for (struct act *act = step->acts; act < step->acts + step->nr_acts; act++) {
		act->manner = plan_act(planner, act);
		if (act->manner != PERFORM && step->kind == STEP_COPY)
			step->kind = STEP_CALLS;
	}
}

void plan_complete(struct plan *plan)
{
	struct planner planner = { plan, .order.plan = plan, .holds.plan = plan, .contents.plan = plan };
	struct step *step;

	tree_init(&planner.tree, plan);
	survey(&planner.tree);
	planner.tree.order = &planner.order;
	list_for_each(step, &plan->steps) {
		plan_step(&planner, step);
		progress_show("planning", step->serial, plan->steps.length);
	}
	holds_finish(&planner.holds);
	contents_finish(&planner.contents, &planner.tree);
	tree_free(&planner.tree);
	order_free(&planner.order);
	free(plan->steps.items);
	plan->steps = (struct list){};
	malloc_trim(0);	/* so that forks are cheap */
}
