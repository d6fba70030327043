// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "cmd/replay/contents.h"
#include "cmd/replay/spelling.h"

/* A smaller hole between data is filled, lest an input be more scattered than it was. */
#define SMALLEST_HOLE	(1 << 20)
#define FILLER_BYTES	listed_bytes(FILLER_LENGTH)

static uint64_t listed_bytes(size_t length)
{
	return (offsetof(struct dirent64, d_name) + length + 1 + 7) / 8 * 8;
}

void contents_seen(struct node *node, uint64_t size)
{
	if (node->origin && !node->sized && node->type == NODE_FILE) {
		node->input_size = size;
		node->size = size;
	}
	node->sized = true;
}

static void set_added(struct contents *contents, struct node *node, uint64_t bytes)
{
	contents->bytes = capped_sum(contents->bytes - min_u64(contents->bytes, node->added_bytes), bytes);
	contents->plan->most_bytes = max_u64(contents->plan->most_bytes, contents->bytes);
	node->added_bytes = bytes;
}

static void resize(struct contents *contents, struct node *node, uint64_t size)
{
	node->resized |= size != node->size;
	node->size = size;
	contents->plan->largest_file = max_u64(contents->plan->largest_file, size);
}

void contents_truncate(struct contents *contents, struct node *node, uint64_t size)
{
	if (node->type != NODE_FILE)
		return;
	contents_seen(node, 0);
	resize(contents, node, size);
	node->resized = true;
	set_added(contents, node, min_u64(node->added_bytes, whole_blocks(size)));
}

static void grow(struct contents *contents, struct node *node, uint64_t end, uint64_t bytes)
{
	resize(contents, node, max_u64(node->size, end));
	set_added(contents, node, min_u64(capped_sum(node->added_bytes, bytes), whole_blocks(node->size)));
}

static bool join(struct extent *extent, const struct extent *more)
{
	if (extent->node != more->node || more->start > capped_sum(extent->end, SMALLEST_HOLE) ||
	    extent->start > capped_sum(more->end, SMALLEST_HOLE))
		return false;
	extent->start = min_u64(extent->start, more->start);
	extent->end = max_u64(extent->end, more->end);
	return true;
}

static void need_data(struct contents *contents, struct extent extent)
{
	struct list *extents = &contents->extents;

	extent.start = extent.start < SMALLEST_HOLE ? 0 : extent.start / BLOCK * BLOCK;
	extent.end = min_u64(whole_blocks(extent.end), extent.node->input_size);
	if (extent.start >= extent.end ||
	    (extents->length && join(extents->items[extents->length - 1], &extent)))
		return;
	list_add(extents, memcpy(plan_alloc(contents->plan, sizeof(extent)), &extent, sizeof(extent)));
}

/* The bytes that a fold spans, whichever way it goes. */
static struct extent span(const struct act *act, uint64_t count)
{
	uint64_t stride = act->stride < 0 ? -(uint64_t)act->stride : (uint64_t)act->stride;
	uint64_t reach = capped_product(count - 1, stride), first = act->argument;

	if (act->stride < 0)
		first -= min_u64(first, reach);
	return (struct extent){ act->handle->node, first,
				capped_sum(capped_sum(first, reach), act->result) };
}

static void transfer(struct contents *contents, const struct act *act, uint64_t count)
{
	struct extent extent = span(act, count);
	struct node *node = extent.node;
	uint64_t bytes = capped_product(count, act->result);

	if (!act->result)
		return;
	/* A device has no size, and someone else may have added to a file. */
	if (op_reads(act->op) && node->origin && !node->resized && extent.end > node->size) {
		node->input_size = extent.end;
		node->size = extent.end;
	}
	if (op_writes(act->op) && act->handle->flags & O_APPEND) {
		grow(contents, node, capped_sum(node->size, bytes), whole_blocks(bytes));
		return;
	}
	need_data(contents, extent);
	if (op_writes(act->op))
		grow(contents, node, extent.end, capped_product(count, whole_blocks(act->result) + BLOCK));
}

static void list(struct handle *handle, uint64_t bytes)
{
	struct node *node = handle->node;
	int64_t before;

	handle->listed_bytes = capped_sum(handle->listed_bytes, bytes);
	before = (int64_t)(min_u64(handle->listed_bytes, INT64_MAX / 2) - node->added_bytes);
	node->input_size = max_u64(node->input_size, before < 0 ? 0 : before);
}

void contents_use(struct contents *contents, struct act *act, uint64_t count)
{
	struct handle *handle = act->handle;
	uint64_t last = act->argument + (count - 1) * act->stride;
	struct node *node = handle->node;

	if (act->op == IXSTAT_OP_SEEK)
		handle->listed_bytes = 0;
	if (act->op == IXSTAT_OP_SEEK || op_advances(act->op))
		handle->position = last + act->result;
	if (act->op == IXSTAT_OP_READDIR && node->type == NODE_DIRECTORY)
		list(handle, capped_product(count, act->result));
	if (node->type != NODE_FILE)
		return;
	if (op_reads(act->op) || op_writes(act->op) || act->op == IXSTAT_OP_MMAP)
		transfer(contents, act, count);
	act->file_size = node->size;
	if (act->op == IXSTAT_OP_TRUNCATE) {
		contents_truncate(contents, node, act->argument);
		contents_truncate(contents, node, last);
	} else if (act->variant == IXSTAT_VARIANT_ALLOCATE) {
		grow(contents, node, max_u64(act->argument, last) >> IXSTAT_VARIANT_BITS, UINT64_MAX);
	}
}

static void drop_name(struct contents *contents, struct node *node)
{
	node->missed = true;
	node->doubted = true;
	if (--node->nr_names)
		return;
	node->removed = true;
	contents->files -= !node->origin;
	if (node->type == NODE_FILE)
		set_added(contents, node, 0);
}

void contents_put(struct contents *contents, struct dentry *entry, struct node *node)
{
	struct node *before = entry->node;

	if (node) {
		contents->files += !node->nr_names++ && !node->origin;
		contents->plan->most_files = max_u64(contents->plan->most_files, contents->files);
		entry->directory->added_bytes += listed_bytes(entry->length);
		node->entry = entry;
	}
	if (before && before->sure)
		entry->directory->added_bytes -= listed_bytes(entry->length);
	if (before)
		drop_name(contents, before);
	entry->node = node;
}

/* Where nothing says otherwise, a look-up failed at its last name, which costs the most. */
static bool was_there(const struct node *node)
{
	const struct node *directory = node->origin->directory;

	if (!directory)
		return true;
	if (!directory->input || directory->input->type != INPUT_DIRECTORY)
		return false;
	return node->sure || (node->passed && !node->doubted && !directory->removed);
}

static void add_input(struct plan *plan, const struct tree *tree, struct node *node)
{
	char buffer[PATH_MAX], *path = tree_path(buffer, tree->root, node->origin, true);
	struct node *directory = node->origin->directory;
	struct input *input;

	if (!path)
		return;
	if (node->successor)
		tree_settle(node, node->successor->type == NODE_DIRECTORY ? NODE_DIRECTORY : NODE_FILE);
	input = plan_alloc(plan, sizeof(*input));
	*input = (struct input){ plan_text(plan, path, strlen(path)), INPUT_FILE,
				 .size = node->input_size };
	if (node->type == NODE_DIRECTORY) {
		input->type = INPUT_DIRECTORY;
	} else if (node->type == NODE_LINK) {
		input->type = INPUT_LINK;
		input->target = spell_link(plan, node->target);
	}
	if (directory)
		directory->input->size -= min_u64(directory->input->size,
						  listed_bytes(node->origin->length));
	node->input = input;
	list_add(&plan->inputs, input);
}

/* What is left of a listing was names that the run never used. */
static void count_input(struct plan *plan, const struct node *node)
{
	struct input *input = node->input;

	plan->input_files = capped_sum(plan->input_files, 1);
	if (input->type != INPUT_DIRECTORY) {
		plan->largest_file = max_u64(plan->largest_file, input->size);
		return;
	}
	input->size -= min_u64(input->size, listed_bytes(1) + listed_bytes(2));
	input->size = node->removed ? 0 : input->size / FILLER_BYTES;
	plan->input_files = capped_sum(plan->input_files, input->size);
}

/* Backwards, as each is then pushed before those that follow it. */
static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = *(struct extent *const *)left, *b = *(struct extent *const *)right;

	return compare_numbers((uintptr_t)a->node, (uintptr_t)b->node) ?:
	       compare_numbers(b->end, a->end);
}

static void add_extents(struct contents *contents)
{
	struct plan *plan = contents->plan;
	const struct input *input;
	struct extent *extent;

	list_sort(&contents->extents, compare_extents);
	list_for_each(extent, &contents->extents) {
		struct input *owner = extent->node->input;

		if (owner && !(owner->extents && join(owner->extents->item, extent)))
			plan_push(plan, &owner->extents, extent);
	}
	list_for_each(input, &plan->inputs)
		link_for_each(extent, input->extents)
			plan->input_bytes = capped_sum(plan->input_bytes, extent->end - extent->start);
}

void contents_finish(struct contents *contents, const struct tree *tree)
{
	struct node *node;

	list_for_each(node, &tree->originals)
		if (was_there(node))
			add_input(contents->plan, tree, node);
	list_for_each(node, &tree->originals)
		if (node->input)
			count_input(contents->plan, node);
	add_extents(contents);
	free(contents->extents.items);
}
