// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/findings/jobs.h"

#define BUSY_WAITS	(BIT(IXSTAT_LAT_NS) | BIT(IXSTAT_IO_NS) | BIT(IXSTAT_FLT_NS))

static int compare_rows(const void *left, const void *right)
{
	const struct label *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(a->pid, b->pid) ?: compare_numbers(a->serial, b->serial);
}

static const struct list *rows_of_view(struct jobs *jobs, int index, const char *view,
				       const struct ledger *ledger, const struct selection *filter)
{
	struct report *report = &jobs->reports[index];

	jobs->selections[index] = (struct selection){
		.view = view_find(view), .jobs = filter->jobs, .uids = filter->uids, .counters = BUSY_WAITS,
	};
	*report = (struct report){ .selection = &jobs->selections[index], .period = PERIOD_INTERVAL };
	report_add(report, ledger);
	list_sort(&report->rows, compare_rows);
	return &report->rows;
}

void jobs_gather(struct jobs *jobs, const struct ledger *ledger, const struct selection *filter)
{
	static const char *const views[NR_JOB_VIEWS] = { "job", "process", "task", "job,mount" };
	struct row *row;

	*jobs = (struct jobs){};
	for (int i = 0; i < NR_JOB_VIEWS; i++) {
		const struct list *rows = rows_of_view(jobs, i, views[i], ledger, filter);

		list_for_each(row, rows) {
			struct job_rows *job = i ? map_find(&jobs->by_name, row->label.job) :
						   map_at(&jobs->by_name, row->label.job);

			if (!i)
				job->row = row;
			else if (job && row->label.kind == IXSTAT_KIND_MOUNT)
				list_add(&job->mounts, row);
			/* Processes that were never read are of any job, so no one job gets them. */
			else if (job && row->label.pid != NO_ID)
				list_add(row->label.kind == IXSTAT_KIND_TASK ? &job->tasks : &job->processes, row);
		}
	}
}

void jobs_free(struct jobs *jobs)
{
	struct job_rows *job;

	map_for_each(job, &jobs->by_name) {
		free(job->processes.items);
		free(job->tasks.items);
		free(job->mounts.items);
	}
	map_free(&jobs->by_name);
	for (int i = 0; i < NR_JOB_VIEWS; i++)
		report_free(&jobs->reports[i]);
}

struct row *row_with_most(const struct list *rows, uint64_t counters, uint64_t excepted)
{
	struct row *row, *found = NULL;
	uint64_t most = 0;

	list_for_each(row, rows) {
		uint64_t sum = less(counts_sum(&row->counts, counters), counts_sum(&row->counts, excepted));

		if (sum > most) {
			most = sum;
			found = row;
		}
	}
	return found;
}
