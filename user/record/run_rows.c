// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "intern.h"
#include "record/run_reader.h"
#include "record/run_rows.h"
#include "record/sampler.h"
#include "trace/filter.h"

#define THE_CGROUP	1

struct converter {
	struct trace_filter filter;
	struct profile *profile;
	struct ledger ledger;
	uint32_t kinds;
	uint64_t serial;
};

/* A trace does not say whose its tasks are. */
static struct row new_row(struct converter *converter, enum ixstat_kind kind)
{
	return (struct row){
		.label = { .kind = kind, .serial = ++converter->serial, .cgroup = THE_CGROUP,
			   .uid = NO_ID },
	};
}

static void put_task(struct converter *converter, enum ixstat_kind kind, uint32_t pid, uint32_t tid,
		     const char *comm, enum ixstat_ending ending, const struct counts *counts)
{
	struct row row = new_row(converter, kind);

	row.label.pid = pid ?: NO_ID;
	row.label.tid = tid;
	row.label.exited = ending != IXSTAT_ENDED_STOP;
	memcpy(row.label.comm, comm, COMM_SIZE);
	row.counts = *counts;
	if (converter->kinds & BIT(kind))
		ledger_put(&converter->ledger, &row);
}

static void on_end(struct trace_sink *sink, struct trace_thread *thread)
{
	put_task(container_of(sink, struct converter, filter.sink), IXSTAT_KIND_TASK, thread->pid,
		 thread->tid ?: NO_ID, thread->comm, thread->ending, &thread->counts);
	pass_end(sink, thread);
}

static void put_mount(struct converter *converter, const struct volume *volume,
		      const struct counts *counts)
{
	struct row row = new_row(converter, IXSTAT_KIND_MOUNT);
	struct label *label = &row.label;

	label->mount = "(unknown)";
	if (volume->dev) {
		label->dev = intern_printf("%u:%u", major(volume->dev), minor(volume->dev));
		label->mount = volume->mount ?: intern_printf("(unlisted %s)", label->dev);
		label->fstype = volume->fstype;
		label->shared = volume->shared;
	}
	row.counts = *counts;
	ledger_put(&converter->ledger, &row);
}

static int compare_volumes(const void *left, const void *right)
{
	const struct file *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(a->volume->dev, b->volume->dev);
}

static void put_mounts(struct converter *converter)
{
	struct list *files = &converter->profile->files;
	struct counts counts = {};

	list_sort(files, compare_volumes);
	for (size_t i = 0; i < files->length; i++) {
		const struct file *file = files->items[i];

		for (const struct use *use = file->uses; use; use = use->next)
			counts_add_figures(&counts, &use->figures);
		if (i + 1 < files->length && !compare_volumes(&files->items[i], &files->items[i + 1]))
			continue;
		put_mount(converter, file->volume, &counts);
		counts = (struct counts){};
	}
}

static void put_sums(struct converter *converter, const struct run_reader *run)
{
	struct row cgroup = new_row(converter, IXSTAT_KIND_CGROUP);
	const struct process *process;
	struct account *account;

	list_for_each(process, &converter->profile->processes) {
		put_task(converter, IXSTAT_KIND_PROCESS, process->pid, 0, process->comm,
			 process->ending, &process->counts);
		counts_add(&cgroup.counts, &process->counts);
	}
	if (run->status.complete)
		cgroup.counts = run->status.total;
	/* A trace leaves out a thread's zeros, which are measured all the same. */
	list_for_each(account, &converter->ledger.accounts)
		account->row.counts.measured |= cgroup.counts.measured;
	cgroup.label.path = "(run)";
	cgroup.label.job = run->facts.job ?: cgroup.label.path;
	ledger_put(&converter->ledger, &cgroup);
	put_mounts(converter);
}

/* An empty sample for the run's start, and one with every row for its end. */
static const char *write_samples(struct ledger *ledger, const struct run_facts *facts, uint32_t kinds)
{
	struct sample_head head = {
		.meta = ledger->meta,
		.moment = facts->moment,
		.site = facts->site,
		.interval_ns = facts->elapsed_ns % INT64_MAX ?: 1,
		.kinds = kinds,
	};
	int fd = memfd_create("run", MFD_CLOEXEC);
	struct sampler sampler = {};
	struct writer writer;

	if (fd < 0)
		err(EXIT_FAILURE, "cannot make a file in memory");
	writer_begin(&writer, dup(fd), "a file in memory", RECORDING_OF_NODE, 0);
	sampler_write(&sampler, &writer, &head, &(struct ledger){});

	head.meta.time_ns += head.interval_ns;
	head.moment.wall_ns += head.interval_ns;
	sampler_restart(&sampler);
	sampler_write(&sampler, &writer, &head, ledger);
	sampler_free(&sampler);
	if (!writer_close(&writer))
		exit(EXIT_FAILURE);
	return intern_printf("/proc/self/fd/%d", fd);
}

const char *run_as_node(const char *path, uint32_t kinds)
{
	struct converter converter = {
		.filter.sink = { pass_begin, pass_call, on_end },
		.kinds = kinds & ~(BIT(IXSTAT_KIND_CPU) | BIT(IXSTAT_KIND_SYSCALL)),
	};
	struct run_reader run;
	const char *problem = run_reader_open(&run, path);

	if (problem)
		errx(EXIT_FAILURE, "%s", problem);
	converter.profile = run_reader_new_profile(&run);
	converter.filter.next = &converter.profile->sink;
	ledger_begin(&converter.ledger, &(struct meta){ .time_ns = 1 }, 0);
	run_reader_play(&run, &converter.filter.sink, converter.profile);
	put_sums(&converter, &run);
	profile_free(converter.profile);
	path = write_samples(&converter.ledger, &run.facts, converter.kinds);
	ledger_free(&converter.ledger);
	run_reader_close(&run);
	return path;
}
