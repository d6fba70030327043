// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/flames.h"
#include "lib/text.h"

static void add_to_cut(struct flames *flames, struct flame_cuts *cuts, const char *name,
		       const struct stack_share *share)
{
	struct stack_set *set = map_find(&cuts->sets, name) ?: map_at(&cuts->sets, flames->room ? name : OTHER);
	size_t before = map_count(&set->shares);

	stack_set_add(set, share);
	flames->room = less(flames->room, map_count(&set->shares) - before);
}

static void add_to_thread(struct flames *flames, const struct sample_sum *sum, const char *host)
{
	const struct process *process = sum->process;
	char *name = NULL;

	say(&name, "%s", process->comm);
	if (process->pid)
		say(&name, " (pid %u%s%s)", process->pid, host ? " on " : "", host ?: "");
	if (process->pid && !sum->thread)
		say(&name, ", other threads");
	else if (sum->thread && (process->threads > 1 || !process->pid))
		say(&name, ", thread %s (%u)", sum->thread->comm, sum->thread->tid);
	add_to_cut(flames, &flames->threads, name, &sum->share);
	free(name);
}

void flames_add(struct flames *flames, const struct profile *profile, const char *host)
{
	const struct sample_sum *sum;

	if (!profile->samples.time.samples)
		return;
	flames->runs++;
	flames->folded += profile->samples.folded;
	flames->names_cut_short |= profile->names_cut_short;
	flames->threads_ns += profile->threads_ns;
	stack_set_merge(&flames->time, &profile->samples.time);
	if (!flames->room && !map_count(&flames->threads.sets))
		return;
	map_for_each(sum, &profile->samples.sums) {
		if (!sample_is_time(sum->share.kind))
			continue;
		add_to_thread(flames, sum, host);
		if (sum->file)
			add_to_cut(flames, &flames->files, sum->file->path, &sum->share);
	}
}

static void free_cuts(struct flame_cuts *cuts)
{
	struct stack_set *set;

	map_for_each(set, &cuts->sets)
		stack_set_free(set);
	map_free(&cuts->sets);
}

void flames_free(struct flames *flames)
{
	stack_set_free(&flames->time);
	free_cuts(&flames->files);
	free_cuts(&flames->threads);
}
