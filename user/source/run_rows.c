// SPDX-License-Identifier: GPL-2.0-only
#include "source/run_node.h"
#include "source/run_rows.h"
#include "trace/filter.h"

struct converter {
	struct trace_filter filter;
	struct profile *profile;
	struct run_node node;
};

static void put_task(struct converter *converter, uint32_t pid, uint32_t tid, const char *comm,
		     enum ixstat_ending ending, const struct counts *counts)
{
	struct row row = { run_node_task(&converter->node, pid, tid, comm), *counts };

	row.label.exited = ending != IXSTAT_ENDED_STOP;
	run_node_put(&converter->node, &row);
}

static void on_end(struct trace_sink *sink, struct trace_thread *thread)
{
	put_task(container_of(sink, struct converter, filter.sink), thread->pid, thread->tid ?: NO_ID,
		 thread->comm, thread->ending, &thread->counts);
	pass_end(sink, thread);
}

static int compare_volumes(const void *left, const void *right)
{
	const struct file *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(a->volume->dev, b->volume->dev);
}

static void put_mounts(struct converter *converter)
{
	struct list *files = &converter->profile->files;
	struct row mount = {};

	list_sort(files, compare_volumes);
	for (size_t i = 0; i < files->length; i++) {
		const struct file *file = files->items[i];

		for (const struct use *use = file->uses; use; use = use->next)
			counts_add_figures(&mount.counts, &use->figures);
		if (i + 1 < files->length && !compare_volumes(&files->items[i], &files->items[i + 1]))
			continue;
		mount.label = run_node_mount(&converter->node, file->volume);
		run_node_put(&converter->node, &mount);
		mount = (struct row){};
	}
}

static void put_sums(struct converter *converter)
{
	struct run_node *node = &converter->node;
	struct row cgroup = { .label = run_node_cgroup(node) };
	const struct process *process;

	list_for_each(process, &converter->profile->processes) {
		put_task(converter, process->pid, 0, process->comm, process->ending, &process->counts);
		counts_add(&cgroup.counts, &process->counts);
	}
	if (node->run.status.complete)
		cgroup.counts = node->run.status.total;
	/* A trace leaves out a thread's zeros, which are measured all the same. */
	ledger_add_measured(&node->ledger, cgroup.counts.measured);
	run_node_put(node, &cgroup);
	put_mounts(converter);
}

const char *run_as_node(const char *path, uint32_t kinds)
{
	struct converter converter = { .filter.sink = { pass_begin, pass_call, on_end } };
	struct run_node *node = &converter.node;
	uint64_t length_ns;

	run_node_open(node, path, kinds);
	run_node_begin(node, 0);
	run_node_sample(node, NS_PER_SECOND);

	/* Threads end while it is played, before its length is known. */
	run_node_begin(node, 1);
	converter.profile = run_reader_new_profile(&node->run);
	converter.filter.next = &converter.profile->sink;
	run_reader_play(&node->run, &converter.filter.sink, converter.profile);
	put_sums(&converter);
	profile_free(converter.profile);
	length_ns = node->run.facts.elapsed_ns % INT64_MAX ?: 1;
	run_node_begin(node, length_ns);
	run_node_sample(node, length_ns);
	return run_node_close(node);
}
