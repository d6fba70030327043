// SPDX-License-Identifier: GPL-2.0-only
/* The findings of a traced run. */
#include "analysis/findings/context.h"

static struct file_totals totals_of(const struct file *file)
{
	struct file_totals totals = {};

	for (const struct use *use = file->uses; use; use = use->next) {
		uint64_t bytes = figures_moved(&use->figures, CALL_READ)->bytes;

		totals.read_bytes += bytes;
		totals.deletes += use->figures.deletes;
		totals.syncs += figures_of(&use->figures, CALL_SYNC).calls;
		if (bytes && (!totals.first_reader || use->first_ns < totals.first_reader->first_ns))
			totals.first_reader = use;
	}
	return totals;
}

/* The context has the processes in the order of their ids. */
static void add_file(struct context *context, const struct file *file)
{
	struct file_totals totals = totals_of(file);

	for (const struct use *use = file->uses; use; use = use->next) {
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every use has a process */
		struct process_summary *process = context->processes.items[use->process->id];
		struct candidate *candidate = context_add_calls(context, process, &use->figures);

		candidate->use = use;
		candidate->totals = totals;
		candidate->mount = file->volume->mount;
		candidate->shared = file->volume->shared;
	}
}

void findings_of_run(struct list *findings, const struct profile *profile, const struct node_facts *node,
		     const struct thresholds *thresholds)
{
	struct context context = {
		.node = node,
		.thresholds = thresholds,
		.traced = true,
		.busy_ns = counts_sum(&profile->status.total, BUSY_COUNTERS),
		.elapsed_ns = less(profile->ended_ns, profile->began_ns),
		.reader = reader_effect(&profile->status.total, profile->reader_ns),
		.samples = &profile->samples,
		.searches = searches_new(profile, node),
	};
	const struct process *traced;
	const struct file *file;

	list_for_each(traced, &profile->processes) {
		struct process_summary *process = context_add_process(&context, traced->pid, traced->comm,
								      &traced->counts);

		process->contention = traced->contention;
	}
	list_for_each(file, &profile->files)
		add_file(&context, file);

	context_apply_rules(&context, findings);
	searches_free(context.searches);
	findings_sort(findings);
}
