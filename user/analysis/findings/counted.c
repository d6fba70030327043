// SPDX-License-Identifier: GPL-2.0-only
/* The inquiry into each job, from the counters alone. They name no file, and time no call. */
#include <string.h>
#include <sys/param.h>

#include "analysis/findings/inquiry.h"
#include "model/report.h"

/* The rows of one view, by job and then by pid. */
struct table {
	struct selection selection;
	struct report report;
	size_t next;
};

struct tables {
	struct table jobs, processes, tasks, mounts;
};

struct estimate {
	struct figures figures;
	struct call_sum others[NR_CALL_KINDS];
	struct transfers moved[2];
};

struct job {
	struct inquiry inquiry;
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

static void table_fill(struct table *table, const char *view, const struct ledger *ledger,
		       const struct selection *filter)
{
	*table = (struct table){
		.selection = { .view = view_find(view), .jobs = filter->jobs, .uids = filter->uids },
		.report = { .selection = &table->selection, .period = PERIOD_INTERVAL },
	};
	report_add(&table->report, ledger);
	list_sort(&table->report.rows, compare_rows);
}

/* The next row of this job, if its pid is at most @pid. Jobs must be asked for in order. */
static struct row *table_next(struct table *table, const char *job, uint32_t pid)
{
	while (table->next < table->report.rows.length) {
		struct row *row = table->report.rows.items[table->next];
		int order = strcmp(row->label.job, job);

		if (order > 0 || (!order && row->label.pid > pid))
			break;
		table->next++;
		if (!order)
			return row;
	}
	return NULL;
}

/* The small calls are those in the lowest bins, and each is put at its bin's middle. */
static struct transfers estimate_transfers(const uint64_t *bins, uint64_t bytes, uint64_t small)
{
	struct transfers moved = { .bytes = bytes, .small = small };

	for (int bin = 1; bin < IXSTAT_SIZE_BINS && small; bin++) {
		uint64_t calls = MIN(small, bins[bin]);

		moved.small_bytes += calls * (bin_lower_edge(bin) * 3 / 2);
		small -= calls;
	}
	moved.small_bytes = MIN(moved.small_bytes, bytes);
	return moved;
}

/* Each call gets an even part of @payer's time in the kernel, and asleep on files. */
static const struct figures *estimate(struct job *job, const struct counts *counts,
				      const struct counts *payer)
{
	static const enum ixstat_counter counters[] = {
		[CALL_READ] = IXSTAT_READS, [CALL_WRITE] = IXSTAT_WRITES,
		[CALL_OPEN] = IXSTAT_OPENS, [CALL_CLOSE] = IXSTAT_OPENS,
		[CALL_STAT] = IXSTAT_STATS, [CALL_MISS] = IXSTAT_MISSES,
		[CALL_SEEK] = IXSTAT_SEEKS, [CALL_SYNC] = IXSTAT_SYNCS,
		[CALL_READDIR] = IXSTAT_READDIRS, [CALL_CHANGE] = IXSTAT_CHANGES,
	};
	const uint64_t *of = counts->of;
	uint64_t file_calls = counts_sum(payer, FILE_CALLS) + payer->of[IXSTAT_OPENS];
	double call_ns = MAX(kernel_share_ns(payer, 1) - job->inquiry.node->syscall_ns, 0) +
			 ratio((double)payer->of[IXSTAT_IO_NS], (double)file_calls);
	struct estimate *made = must(calloc(1, sizeof(*made)));

	made->figures.others = made->others;
	for (size_t kind = 0; kind < ARRAY_SIZE(counters); kind++)
		*figures_at(&made->figures, kind) = (struct call_sum){
			of[counters[kind]], whole_ns(call_ns * (double)of[counters[kind]])
		};
	made->moved[CALL_READ] = estimate_transfers(counts->sizes[READ_SIZES],
						    of[IXSTAT_READ_BYTES], of[IXSTAT_SMALL_READS]);
	made->moved[CALL_WRITE] = estimate_transfers(counts->sizes[WRITE_SIZES],
						     of[IXSTAT_WRITE_BYTES], of[IXSTAT_SMALL_WRITES]);
	for (int way = CALL_READ; way <= CALL_WRITE; way++) {
		made->moved[way].small_ns = whole_ns(call_ns * (double)made->moved[way].small);
		made->figures.moved[way] = &made->moved[way];
	}
	list_add(&job->estimates, made);
	return &made->figures;
}

static struct actor *add_actor(struct job *job, uint32_t pid, const char *comm,
			       const struct counts *counts)
{
	struct actor *actor = inquiry_add_actor(&job->inquiry, pid, comm, counts);

	inquiry_add_calls(&job->inquiry, actor, estimate(job, counts, counts));
	return actor;
}

static void add_process(struct job *job, const struct row *process, struct table *tasks)
{
	const struct counts *counts = &process->counts;
	const struct row *task;
	struct actor *actor;

	for (int i = 0; i < NR_SLOTS; i++)
		job->unlisted.slots[i] = less(job->unlisted.slots[i], counts->slots[i]);
	if (!strcmp(process->label.comm, READER_COMM)) {
		counts_add(&job->readers, counts);
		return;
	}
	/* A kernel thread. */
	if (!counts->of[IXSTAT_USR_NS] && !counts->of[IXSTAT_SYSCL])
		return;
	actor = add_actor(job, process->label.pid, process->label.comm, counts);
	while ((task = table_next(tasks, job->row->label.job, process->label.pid)))
		if (task->label.pid == process->label.pid)
			contention_add(&actor->contention, &task->counts);
}

/* A mount's calls are not counted by process, so they go to the one that made most anywhere. */
static void add_mounts(struct job *job, struct table *mounts)
{
	struct actor *actor, *busiest = job->inquiry.actors.items[0];
	struct row *row;

	list_for_each(actor, &job->inquiry.actors)
		if (counts_sum(actor->counts, METADATA_CALLS) >
		    counts_sum(busiest->counts, METADATA_CALLS))
			busiest = actor;
	while ((row = table_next(mounts, job->row->label.job, NO_ID))) {
		const struct figures *figures = estimate(job, &row->counts, &job->row->counts);
		struct suspect *suspect = inquiry_add_calls(&job->inquiry, busiest, figures);

		suspect->mount = row->label.mount;
		suspect->shared = row->label.shared;
		list_add(&job->inquiry.mounts, row);
	}
}

static void discount_readers(struct job *job)
{
	struct counts own = job->row->counts;

	for (int i = 0; i < NR_SLOTS; i++)
		own.slots[i] = less(own.slots[i], job->readers.slots[i]);
	job->inquiry.reader = reader_effect(&own, job->readers.of[IXSTAT_USR_NS] + job->readers.of[IXSTAT_SYS_NS]);
	if (strcmp(job->inquiry.job, NO_JOB) != 0)
		job->inquiry.busy_ns = counts_sum(&own, BUSY_COUNTERS);
}

static void judge_job(struct job *job, struct tables *tables, struct list *findings)
{
	const struct row *process;

	job->inquiry.job = job->row->label.job;
	job->unlisted = job->row->counts;
	while ((process = table_next(&tables->processes, job->inquiry.job, NO_ID)))
		add_process(job, process, &tables->tasks);
	discount_readers(job);
	add_actor(job, 0, OTHER, &job->unlisted);
	add_mounts(job, &tables->mounts);
	inquiry_conclude(&job->inquiry, findings);
	list_free(&job->estimates);
}

size_t findings_of_jobs(struct list *findings, const struct ledger *ledger,
			const struct selection *filter, uint64_t interval_ns, const struct node *node,
			const struct thresholds *thresholds)
{
	struct tables tables;
	const struct row *row;
	size_t jobs;

	table_fill(&tables.jobs, "job", ledger, filter);
	table_fill(&tables.processes, "process", ledger, filter);
	table_fill(&tables.tasks, "task", ledger, filter);
	table_fill(&tables.mounts, "job,mount", ledger, filter);
	list_for_each(row, &tables.jobs.report.rows) {
		struct job job = {
			.inquiry = { .node = node, .thresholds = thresholds, .elapsed_ns = interval_ns },
			.row = row,
		};

		judge_job(&job, &tables, findings);
	}
	jobs = tables.jobs.report.rows.length;
	report_free(&tables.jobs.report);
	report_free(&tables.processes.report);
	report_free(&tables.tasks.report);
	report_free(&tables.mounts.report);
	findings_sort(findings);
	return jobs;
}
