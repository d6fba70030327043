// SPDX-License-Identifier: GPL-2.0-only
#include "source/convert.h"

struct totals {
	struct trace_filter filter;
	struct profile *profile;
	struct converter converter;
};

static void put_task(struct totals *totals, uint32_t pid, uint32_t tid, const char *comm,
		     enum ixstat_ending ending, const struct counts *counts)
{
	struct row row = { converter_task(&totals->converter, pid, tid, comm), *counts };

	row.label.exited = ending != IXSTAT_ENDED_STOP;
	converter_put(&totals->converter, &row);
}

static void on_end(struct trace_sink *sink, struct trace_thread *thread)
{
	put_task(container_of(sink, struct totals, filter.sink), thread->pid, thread->tid ?: NO_ID,
		 thread->comm, thread->ending, &thread->counts);
	pass_end(sink, thread);
}

static void put_mounts(struct totals *totals)
{
	MAP(uint64_t, struct row) by_device = {};
	const struct file *file;
	struct row *mount;

	list_for_each(file, &totals->profile->files) {
		mount = map_at(&by_device, file->volume->dev);
		if (!mount->label.serial)
			mount->label = converter_mount(&totals->converter, file->volume);
		for (const struct use *use = file->uses; use; use = use->next)
			counts_add_figures(&mount->counts, &use->figures);
		mount->counts.measured &= ~unseen_on_files(&totals->profile->status);
	}
	map_for_each(mount, &by_device)
		converter_put(&totals->converter, mount);
	map_free(&by_device);
}

static void put_sums(struct totals *totals)
{
	struct converter *converter = &totals->converter;
	struct row cgroup = { .label = converter_cgroup(converter) };
	const struct process *process;

	list_for_each(process, &totals->profile->processes) {
		put_task(totals, process->pid, 0, process->comm, process->ending, &process->counts);
		counts_add(&cgroup.counts, &process->counts);
	}
	if (converter->run.status.complete)
		cgroup.counts = converter->run.status.total;
	/* A trace leaves out a thread's zeros, which are measured all the same. */
	ledger_add_measured(&converter->ledger, cgroup.counts.measured);
	converter_put(converter, &cgroup);
	put_mounts(totals);
}

const char *convert_to_totals(const char *path, uint32_t kinds)
{
	struct totals totals = { .filter.sink = { pass_begin, pass_call, on_end, pass_sample } };
	struct converter *converter = &totals.converter;
	uint64_t length_ns;

	if (!converter_open(converter, path, kinds))
		return NULL;
	converter_begin(converter, 0);
	converter_sample(converter, NS_PER_SECOND);

	/* Threads end while it is played, before its length is known. */
	converter_begin(converter, 1);
	totals.profile = run_reader_new_profile(&converter->run);
	totals.filter.next = &totals.profile->sink;
	run_reader_play(&converter->run, &totals.filter.sink, totals.profile);
	put_sums(&totals);
	profile_free(totals.profile);
	length_ns = converter->run.facts.elapsed_ns % INT64_MAX ?: 1;
	converter_begin(converter, length_ns);
	converter_sample(converter, length_ns);
	return converter_close(converter);
}
