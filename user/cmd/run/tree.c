// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "cmd/run/tree.h"
#include "lib/text.h"
#include "profile/words.h"

/* Deeper descendants are listed at this depth. */
#define MAX_DEPTH	8
#define NUMBERS_WIDTH	31

/* Processes of one name and fate, whose parents are of one branch. */
struct branch {
	const struct process *first;
	struct branch *parent;
	struct list children;
	void *index;
	int depth;
	uint64_t processes, failed, cpu_ns, file_ns, calls, read_bytes, write_bytes;
	uint64_t weight;	/* with all below it */
	bool shown, inferred;
};

static int compare_members(const void *left, const void *right)
{
	const struct process *a = ((const struct branch *)left)->first;
	const struct process *b = ((const struct branch *)right)->first;

	return strcmp(a->comm, b->comm) ?: (int)a->ending - (int)b->ending;
}

static struct branch *branch_for(struct list *branches, struct branch *parent,
				 const struct process *process)
{
	struct branch key = { .first = process }, **slot;

	key.parent = parent->depth < MAX_DEPTH ? parent : parent->parent;
	key.depth = key.parent->depth + 1;
	slot = must(tsearch(&key, &key.parent->index, compare_members));
	if (*slot == &key) {
		*slot = memdup(&key, sizeof(key));
		list_add(branches, *slot);
		list_add(&key.parent->children, *slot);
	}
	return *slot;
}

static void add_member(struct branch *branch, const struct process *process)
{
	uint64_t cpu_ns = process->counts.of[IXSTAT_USR_NS] + process->counts.of[IXSTAT_SYS_NS];
	const struct use *use;

	branch->processes++;
	branch->failed += !!process->status;
	branch->inferred |= process->lead_pid;
	branch->cpu_ns += cpu_ns;
	branch->calls += counts_sum(&process->counts, FILE_CALLS);
	branch->read_bytes += process->counts.of[IXSTAT_READ_BYTES];
	branch->write_bytes += process->counts.of[IXSTAT_WRITE_BYTES];
	list_for_each(use, &process->uses)
		branch->file_ns += figures_ns(&use->figures);
	for (; branch; branch = branch->parent)
		branch->weight += cpu_ns + process->counts.of[IXSTAT_IO_NS] + 1;
}

/* Parents come before their children, in the queue and among the branches. */
static void grow(struct list *branches, struct branch *root, const struct profile *profile)
{
	struct branch **branch_of = must(calloc(profile->processes.length + 1, sizeof(void *)));
	struct process *process, *child;
	struct list queue = {};

	list_for_each(process, &profile->processes)
		if (!process->parent)
			list_add(&queue, process);
	for (size_t next = 0; next < queue.length; next++) {
		process = queue.items[next];
		branch_of[process->id] =
			branch_for(branches, process->parent ? branch_of[process->parent->id] : root,
				   process);
		add_member(branch_of[process->id], process);
		list_for_each(child, &process->children)
			list_add(&queue, child);
	}
	free(queue.items);
	free(branch_of);
}

static int compare_weights(const void *left, const void *right)
{
	const struct branch *a = *(struct branch *const *)left, *b = *(struct branch *const *)right;

	return compare_numbers(b->weight, a->weight) ?: compare_numbers(a->first->id, b->first->id);
}

static struct words ending_note(const struct branch *branch)
{
	const struct process *first = branch->first;

	if (first->ending != IXSTAT_ENDED_EXIT || (branch->failed && branch->processes == 1))
		return end_words(first->ending, first->status);
	return branch->failed ? plural_words(branch->failed, "failed", "failed") : (struct words){};
}

static void print_branch(FILE *file, const struct branch *branch, size_t width)
{
	struct words ending = ending_note(branch);
	int indent = 2 * (branch->depth - 1);
	char note[2 * sizeof(ending.text) + 8] = "", *at = note;

	if (branch->processes > 1)
		at += sprintf(at, " x%s", count_words(branch->processes).text);
	else if (branch->first->pid)
		at += sprintf(at, " %u", branch->first->pid);
	if (*ending.text)
		sprintf(at, " (%s)", ending.text);
	fprintf(file, "%5s %5s %5s %5s %5s%c %*s", time_words(branch->cpu_ns).text,
		time_words(branch->file_ns).text, count_words(branch->calls).text,
		count_words(branch->read_bytes).text, count_words(branch->write_bytes).text,
		branch->inferred ? '~' : ' ', indent, "");
	print_name(file, branch->first->comm,
		   max_u64(width - NUMBERS_WIDTH - indent, strlen(note) + 2) - strlen(note));
	fprintf(file, "%s\n", note);
}

static void print_branches(FILE *file, struct branch *root, size_t width)
{
	struct list stack = {};

	list_add(&stack, root);
	while (stack.length) {
		struct branch *branch = stack.items[--stack.length];

		if (branch->shown)
			print_branch(file, branch, width);
		for (size_t i = branch->children.length; i--;)
			list_add(&stack, branch->children.items[i]);
		free(branch->children.items);
		tdestroy(branch->index, keep);
	}
	free(stack.items);
}

/* A branch outweighs each one below it, so the heaviest still form a tree. */
void print_tree(FILE *file, const struct profile *profile, const struct outcome_style *style)
{
	struct branch root = {}, *branch;
	struct list branches = {};
	uint64_t left_out = 0, rank = 0;

	grow(&branches, &root, profile);
	list_sort(&branches, compare_weights);
	list_for_each(branch, &branches) {
		branch->shown = rank++ < style->top;
		left_out += branch->shown ? 0 : branch->processes;
	}
	if (branches.length)
		fputs("\n  cpu files calls rbyte wbyte  PROCESS\n", file);
	print_branches(file, &root, style->width);
	if (left_out)
		fprintf(file, "%*sand %s more\n", NUMBERS_WIDTH, "", count_words(left_out).text);
	list_free(&branches);
}
