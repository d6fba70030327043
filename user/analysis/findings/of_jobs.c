// SPDX-License-Identifier: GPL-2.0-only
/* The findings of each job, from the counters alone. Counters name no file, and time no call. */
#include "analysis/findings/context.h"
#include "analysis/findings/estimate.h"
#include "analysis/findings/jobs.h"

struct job {
	struct context context;
	const struct job_rows *rows;
	uint64_t time_ns;	/* of the latest snapshot */
	size_t next_task;
	struct counts unlisted;	/* of processes whose rows have gone */
	struct counts readers;	/* of the runs of ixstat in it */
	struct call_times times;
	struct list estimates;
};

static struct candidate *add_calls(struct job *job, struct process_summary *process,
				   const struct counts *counts, const struct call_times *times,
				   const struct counts *owner)
{
	struct estimate *estimate = estimate_new(counts, times, owner);

	list_add(&job->estimates, estimate);
	return context_add_calls(&job->context, process, &estimate->figures);
}

/* A wait for AIO or io_uring may be idleness. It is on no mount, so a mount must bear this one out. */
static void note_sleep(struct job *job, struct process_summary *process, const struct row *task)
{
	const struct label *label = &task->label;
	bool in_fault = label->waiting[WAIT_FLT_NS];
	enum ixstat_counter counter = in_fault ? IXSTAT_FLT_NS : IXSTAT_IO_NS;
	uint64_t locks = in_fault ? 0 : BIT(IXSTAT_FLK_NS);
	struct stall stall = { .call = in_fault ? "a page fault" : "a file call" };
	struct candidate *candidate;
	struct row *mount;

	if (!label->wait_since_ns || label->exited || label->waiting[WAIT_FLK_NS])
		return;
	stall.whole_ns = less(job->time_ns, label->wait_since_ns);
	stall.ns = min_u64(stall.whole_ns, task->counts.of[counter]);
	mount = row_with_most(&job->rows->mounts, BIT(counter), locks);
	if (!mount || less(mount->counts.of[counter], counts_sum(&mount->counts, locks)) < stall.ns - stall.ns / 10)
		return;
	candidate = context_add_stall(&job->context, process, &stall);
	if (!candidate)
		return;
	candidate->mount = mount->label.mount;
	/* The other calls on that mount did not have this sleep. */
	mount->counts.of[counter] = less(mount->counts.of[counter], stall.ns);
}

static void add_tasks(struct job *job, struct process_summary *process)
{
	const struct list *tasks = &job->rows->tasks;

	for (; job->next_task < tasks->length; job->next_task++) {
		const struct row *task = tasks->items[job->next_task];

		if (task->label.pid > process->pid)
			break;
		if (task->label.pid < process->pid)
			continue;
		contention_add(&process->contention, &task->counts);
		note_sleep(job, process, task);
	}
}

static void add_process(struct job *job, const struct row *row)
{
	const struct counts *counts = &row->counts;

	for (int i = 0; i < NR_SLOTS; i++)
		job->unlisted.slots[i] = less(job->unlisted.slots[i], counts->slots[i]);
	if (reads_a_trace(row->label.comm))
		counts_add(&job->readers, counts);
	/* A kernel thread. */
	if (!counts_sum(counts, BIT(IXSTAT_USR_NS) | BIT(IXSTAT_SYSCL) | FILE_SLEEP))
		return;
	add_tasks(job, context_add_process(&job->context, row->label.pid, row->label.comm, counts));
}

/* A mount's calls are not counted by process, so they go to the one that made most anywhere. */
static void add_mounts(struct job *job)
{
	struct process_summary *process, *busiest = job->context.processes.items[0];
	const struct row *row;

	list_for_each(process, &job->context.processes)
		if (counts_sum(process->counts, METADATA_CALLS) >
		    counts_sum(busiest->counts, METADATA_CALLS))
			busiest = process;
	list_for_each(row, &job->rows->mounts) {
		/* The mount rows of an old recording have no times. */
		struct call_times times = row->counts.measured & BIT(IXSTAT_IO_NS) ?
					  estimate_mount_times(row, job->context.node) : job->times;
		struct candidate *candidate = add_calls(job, busiest, &row->counts, &times,
							&job->rows->row->counts);

		candidate->mount = row->label.mount;
		candidate->shared = row->label.shared;
	}
}

static void discount_readers(struct job *job)
{
	uint64_t reader_ns = job->readers.of[IXSTAT_USR_NS] + job->readers.of[IXSTAT_SYS_NS];
	struct counts own = job->rows->row->counts;

	for (int i = 0; i < NR_SLOTS; i++)
		own.slots[i] = less(own.slots[i], job->readers.slots[i]);
	job->context.reader = reader_effect(&own, reader_ns);
	job->context.reader_quota = reader_quota(&own, reader_ns);
	if (strcmp(job->context.job, NO_JOB) != 0)
		job->context.busy_ns = counts_sum(&own, BUSY_COUNTERS);
}

static void judge_job(struct job *job, struct list *findings)
{
	const struct row *row = job->rows->row;
	struct process_summary *process;

	job->context.job = row->label.job;
	job->context.mounts = job->rows->mounts;
	job->unlisted = row->counts;
	list_for_each(row, &job->rows->processes)
		add_process(job, row);
	discount_readers(job);
	context_add_process(&job->context, 0, OTHER, &job->unlisted);
	job->times = estimate_times(&job->rows->row->counts, &job->rows->mounts, job->context.node);
	list_for_each(process, &job->context.processes)
		add_calls(job, process, process->counts, &job->times, process->counts);
	add_mounts(job);
	context_apply_rules(&job->context, findings);
	list_free(&job->estimates);
}

void findings_of_jobs(struct list *findings, const struct ledger *ledger,
		      const struct selection *filter, uint64_t interval_ns, const struct node_facts *node,
		      const struct thresholds *thresholds)
{
	const struct job_rows *rows;
	struct jobs jobs;

	jobs_gather(&jobs, ledger, filter);
	map_for_each(rows, &jobs.by_name) {
		struct job job = {
			.context = { .node = node, .thresholds = thresholds, .elapsed_ns = interval_ns },
			.rows = rows,
			.time_ns = ledger->meta.time_ns,
		};

		judge_job(&job, findings);
	}
	jobs_free(&jobs);
	findings_sort(findings);
}
