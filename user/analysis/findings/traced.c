// SPDX-License-Identifier: GPL-2.0-only
/* The inquiry into a traced run. */
#include "analysis/findings/inquiry.h"
#include "analysis/findings/rules.h"

static struct history history_of(const struct file *file)
{
	struct history history = {};

	for (const struct use *use = file->uses; use; use = use->next) {
		uint64_t bytes = figures_moved(&use->figures, CALL_READ)->bytes;

		history.read_bytes += bytes;
		history.deletes += use->figures.deletes;
		history.syncs += figures_of(&use->figures, CALL_SYNC).calls;
		if (bytes && (!history.first_reader || use->first_ns < history.first_reader->first_ns))
			history.first_reader = use;
	}
	return history;
}

static void add_file(struct inquiry *inquiry, struct actor **actor_of, const struct file *file)
{
	struct history history = history_of(file);

	for (const struct use *use = file->uses; use; use = use->next) {
		struct actor *actor = actor_of[use->process->id];
		struct suspect *suspect = inquiry_add_calls(inquiry, actor, &use->figures);

		suspect->use = use;
		suspect->history = history;
		suspect->mount = file->volume->mount;
		suspect->shared = file->volume->shared;
	}
}

void findings_of_run(struct list *findings, const struct profile *profile, const struct node *node,
		     const struct thresholds *thresholds)
{
	struct inquiry inquiry = {
		.node = node,
		.thresholds = thresholds,
		.traced = true,
		.busy_ns = counts_sum(&profile->status.total, BUSY_COUNTERS),
		.elapsed_ns = less(profile->ended_ns, profile->began_ns),
		.reader = reader_effect(&profile->status.total, profile->reader_ns),
		.searches = searches_new(profile, node),
	};
	struct actor **actor_of = must(calloc(profile->processes.length + 1, sizeof(void *)));
	const struct process *process;
	const struct file *file;

	list_for_each(process, &profile->processes) {
		struct actor *actor = inquiry_add_actor(&inquiry, process->pid, process->comm,
							&process->counts);

		actor->contention = process->contention;
		actor_of[process->id] = actor;
	}
	list_for_each(file, &profile->files)
		add_file(&inquiry, actor_of, file);
	free(actor_of);

	inquiry_conclude(&inquiry, findings);
	searches_free(inquiry.searches);
	findings_sort(findings);
}
