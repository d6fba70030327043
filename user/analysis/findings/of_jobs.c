// SPDX-License-Identifier: GPL-2.0-only
/* The findings of each job, from the counters alone. Counters name no file, and time no call. */
#include <sys/param.h>

#include "analysis/findings/context.h"
#include "model/report.h"

/* The rows of one view, by job and then by pid. */
struct sorted_rows {
	struct selection selection;
	struct report report;
	size_t next;
};

enum { JOBS, PROCESSES, TASKS, MOUNTS, NR_VIEWS };

struct estimate {
	struct figures figures;
	struct call_sum others[NR_CALL_KINDS];
	struct transfers moved[2];
};

struct job {
	struct context context;
	const struct row *row;
	struct counts unlisted;	/* of processes whose rows have gone */
	struct counts readers;	/* of the runs of ixstat in it */
	struct list estimates;
};

static int compare_rows(const void *left, const void *right)
{
	const struct label *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->job, b->job) ?: compare_numbers(a->pid, b->pid) ?:
	       compare_numbers(a->serial, b->serial);
}

static void rows_fill(struct sorted_rows *rows, const char *view, const struct ledger *ledger,
		      const struct selection *filter)
{
	*rows = (struct sorted_rows){
		.selection = { .view = view_find(view), .jobs = filter->jobs, .uids = filter->uids },
		.report = { .selection = &rows->selection, .period = PERIOD_INTERVAL },
	};
	report_add(&rows->report, ledger);
	list_sort(&rows->report.rows, compare_rows);
}

/* The next row of this job, if its pid is at most @pid. Jobs must be asked for in order. */
static struct row *rows_next(struct sorted_rows *rows, const char *job, uint32_t pid)
{
	while (rows->next < rows->report.rows.length) {
		struct row *row = rows->report.rows.items[rows->next];
		int order = strcmp(row->label.job, job);

		if (order > 0 || (!order && row->label.pid > pid))
			break;
		rows->next++;
		if (!order)
			return row;
	}
	return NULL;
}

/* The small calls are those in the lowest bins, and each is put at its bin's middle. */
static struct transfers estimate_transfers(const uint64_t *bins, uint64_t bytes, uint64_t small)
{
	struct transfers moved = { .bytes = bytes, .small.calls = small };

	for (int bin = 1; bin < IXSTAT_SIZE_BINS && small; bin++) {
		uint64_t calls = MIN(small, bins[bin]);

		moved.small.bytes += calls * (bin_lower_edge(bin) * 3 / 2);
		small -= calls;
	}
	moved.small.bytes = MIN(moved.small.bytes, bytes);
	return moved;
}

/* Each call gets an equal share of @timed's time in the kernel, and asleep on files. */
static const struct figures *estimate(struct job *job, const struct counts *counts,
				      const struct counts *timed)
{
	const uint64_t *of = counts->of;
	uint64_t file_calls = counts_sum(timed, FILE_CALLS) + timed->of[IXSTAT_OPENS];
	double call_ns = MAX(kernel_share_ns(timed, 1) - job->context.node->syscall_ns, 0) +
			 ratio((double)timed->of[IXSTAT_IO_NS], (double)file_calls);
	struct estimate *made = must(calloc(1, sizeof(*made)));

	made->figures.others = made->others;
	for (int kind = 0; kind < NR_CALL_KINDS; kind++) {
		/* No counter has the closes, but each open has one. */
		uint64_t calls = counts_sum(counts, counter_of_kind[kind == CALL_CLOSE ? CALL_OPEN : kind]);

		*figures_at(&made->figures, kind) = (struct call_sum){ calls, whole_ns(call_ns * (double)calls) };
	}
	for (int way = CALL_READ; way <= CALL_WRITE; way++) {
		made->moved[way] = estimate_transfers(counts->sizes[READ_SIZES + way],
						      of[transfer_counters[way].bytes],
						      of[transfer_counters[way].small]);
		made->moved[way].small.ns = whole_ns(call_ns * (double)made->moved[way].small.calls);
		made->figures.moved[way] = &made->moved[way];
	}
	list_add(&job->estimates, made);
	return &made->figures;
}

static struct process_summary *add_summary(struct job *job, uint32_t pid, const char *comm,
					   const struct counts *counts)
{
	struct process_summary *process = context_add_process(&job->context, pid, comm, counts);

	context_add_calls(&job->context, process, estimate(job, counts, counts));
	return process;
}

static void add_process(struct job *job, const struct row *row, struct sorted_rows *tasks)
{
	const struct counts *counts = &row->counts;
	const struct row *task;
	struct process_summary *process;

	/* Processes that were never read are of any job, and each job has its own as unlisted. */
	if (row->label.pid == NO_ID)
		return;
	for (int i = 0; i < NR_SLOTS; i++)
		job->unlisted.slots[i] = less(job->unlisted.slots[i], counts->slots[i]);
	if (!strcmp(row->label.comm, READER_COMM))
		counts_add(&job->readers, counts);
	/* A kernel thread. */
	if (!counts->of[IXSTAT_USR_NS] && !counts->of[IXSTAT_SYSCL])
		return;
	process = add_summary(job, row->label.pid, row->label.comm, counts);
	while ((task = rows_next(tasks, job->row->label.job, row->label.pid)))
		if (task->label.pid == row->label.pid)
			contention_add(&process->contention, &task->counts);
}

/* A mount's calls are not counted by process, so they go to the one that made most anywhere. */
static void add_mounts(struct job *job, struct sorted_rows *mounts)
{
	struct process_summary *process, *busiest = job->context.processes.items[0];
	struct row *row;

	list_for_each(process, &job->context.processes)
		if (counts_sum(process->counts, METADATA_CALLS) >
		    counts_sum(busiest->counts, METADATA_CALLS))
			busiest = process;
	while ((row = rows_next(mounts, job->row->label.job, NO_ID))) {
		const struct figures *figures = estimate(job, &row->counts, &job->row->counts);
		struct candidate *candidate = context_add_calls(&job->context, busiest, figures);

		candidate->mount = row->label.mount;
		candidate->shared = row->label.shared;
		list_add(&job->context.mounts, row);
	}
}

static void discount_readers(struct job *job)
{
	struct counts own = job->row->counts;

	for (int i = 0; i < NR_SLOTS; i++)
		own.slots[i] = less(own.slots[i], job->readers.slots[i]);
	job->context.reader = reader_effect(&own, job->readers.of[IXSTAT_USR_NS] + job->readers.of[IXSTAT_SYS_NS]);
	if (strcmp(job->context.job, NO_JOB) != 0)
		job->context.busy_ns = counts_sum(&own, BUSY_COUNTERS);
}

static void judge_job(struct job *job, struct sorted_rows *views, struct list *findings)
{
	const struct row *row;

	job->context.job = job->row->label.job;
	job->unlisted = job->row->counts;
	while ((row = rows_next(&views[PROCESSES], job->context.job, NO_ID)))
		add_process(job, row, &views[TASKS]);
	discount_readers(job);
	add_summary(job, 0, OTHER, &job->unlisted);
	add_mounts(job, &views[MOUNTS]);
	context_apply_rules(&job->context, findings);
	list_free(&job->estimates);
}

void findings_of_jobs(struct list *findings, const struct ledger *ledger,
		      const struct selection *filter, uint64_t interval_ns, const struct node_facts *node,
		      const struct thresholds *thresholds)
{
	static const char *const names[NR_VIEWS] = { "job", "process", "task", "job,mount" };
	struct sorted_rows views[NR_VIEWS];
	const struct row *row;

	for (int i = 0; i < NR_VIEWS; i++)
		rows_fill(&views[i], names[i], ledger, filter);
	list_for_each(row, &views[JOBS].report.rows) {
		struct job job = {
			.context = { .node = node, .thresholds = thresholds, .elapsed_ns = interval_ns },
			.row = row,
		};

		judge_job(&job, views, findings);
	}
	for (int i = 0; i < NR_VIEWS; i++)
		report_free(&views[i].report);
	findings_sort(findings);
}
