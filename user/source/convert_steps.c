// SPDX-License-Identifier: GPL-2.0-only
#include "source/convert.h"

#define MIN_STEP_NS	(NS_PER_SECOND / 100)
#define MAX_STEPS	10000
#define CALL_COUNTERS	(FILE_CALLS | BIT(IXSTAT_READ_BYTES) | BIT(IXSTAT_WRITE_BYTES) | \
			 BIT(IXSTAT_SMALL_READS) | BIT(IXSTAT_SMALL_WRITES))

struct step_row {
	struct row row;
	struct step_row *process;	/* of a task */
	uint32_t pid, threads;	/* of a process; only living threads count */
	bool changed, ended;
};

struct stepper {
	struct trace_sink sink;
	struct converter converter;
	uint64_t step_ns, length_ns;
	uint64_t due_ns;	/* the next sample */
	struct step_row cgroup;

	MAP(uint32_t, struct step_row *) processes;	/* by pid */
	MAP(uint64_t, struct step_row) mounts;		/* by device */
	struct list changed;
};

static struct stepper *stepper_of(struct trace_sink *sink)
{
	return container_of(sink, struct stepper, sink);
}

static struct step_row new_row(const struct stepper *stepper, struct label label)
{
	uint64_t measured = CALL_COUNTERS & ~unseen_on_files(&stepper->converter.run.status);

	return (struct step_row){ .row = { label, { .measured = measured } } };
}

static struct row *change(struct stepper *stepper, struct step_row *entry)
{
	if (!entry->changed)
		list_add(&stepper->changed, entry);
	entry->changed = true;
	return &entry->row;
}

static void sample(struct stepper *stepper, uint64_t elapsed_ns)
{
	struct converter *converter = &stepper->converter;
	struct step_row *entry;

	converter_begin(converter, elapsed_ns);
	list_for_each(entry, &stepper->changed) {
		converter_put(converter, &entry->row);
		entry->changed = false;
		if (!entry->ended)
			continue;
		if (entry->row.label.exited && converter->kinds & BIT(entry->row.label.kind))
			ledger_drop(&converter->ledger, &entry->row.label);
		free(entry);
	}
	stepper->changed.length = 0;
	converter_sample(converter, stepper->step_ns);
}

static void step_up_to(struct stepper *stepper, uint64_t elapsed_ns)
{
	for (; stepper->due_ns < min_u64(elapsed_ns, stepper->length_ns);
	     stepper->due_ns += stepper->step_ns)
		sample(stepper, stepper->due_ns);
}

static void reach(struct stepper *stepper, uint64_t time_ns)
{
	step_up_to(stepper, less(time_ns, stepper->converter.run.facts.boot_ns));
}

/* It is freed by the first sample after its end. */
static struct step_row *new_task(struct stepper *stepper, const struct trace_thread *thread, uint32_t tid)
{
	struct step_row entry = new_row(stepper, converter_task(&stepper->converter, thread->pid, tid,
								thread->comm));

	return memdup(&entry, sizeof(entry));
}

static void on_begin(struct trace_sink *sink, struct trace_thread *thread)
{
	struct stepper *stepper = stepper_of(sink);
	struct step_row **process = map_at(&stepper->processes, thread->pid), *task;

	reach(stepper, thread->began_ns);
	if (!*process)
		*process = new_task(stepper, thread, 0);
	else if (thread->tid == thread->pid)
		memcpy((*process)->row.label.comm, thread->comm, COMM_SIZE);
	task = new_task(stepper, thread, thread->tid ?: NO_ID);
	task->process = *process;
	task->process->pid = thread->pid;
	task->process->threads++;
	thread->memo = task;
	change(stepper, task->process);
	change(stepper, task);
}

/* A process has the name of its main thread. */
static void rename_task(struct stepper *stepper, const struct trace_thread *thread, const char *comm)
{
	struct step_row *task = thread->memo;

	strncpy(change(stepper, task)->label.comm, comm, COMM_SIZE - 1);
	if (thread->tid == thread->pid)
		memcpy(change(stepper, task->process)->label.comm, task->row.label.comm, COMM_SIZE);
}

static void end_row(struct stepper *stepper, struct step_row *entry, enum ixstat_ending ending)
{
	change(stepper, entry)->label.exited = ending != IXSTAT_ENDED_STOP;
	entry->ended = true;
}

static void on_end(struct trace_sink *sink, struct trace_thread *thread)
{
	struct stepper *stepper = stepper_of(sink);
	struct step_row *task = thread->memo;

	reach(stepper, thread->ended_ns);
	rename_task(stepper, thread, thread->comm);
	end_row(stepper, task, thread->ending);
	if (--task->process->threads)
		return;
	map_remove(&stepper->processes, map_find(&stepper->processes, task->process->pid));
	end_row(stepper, task->process, thread->ending);
}

static struct step_row *mount_of(struct stepper *stepper, const struct volume *volume)
{
	struct step_row *entry = map_at(&stepper->mounts, volume->dev);

	if (!entry->row.label.serial)
		*entry = new_row(stepper, converter_mount(&stepper->converter, volume));
	return entry;
}

static void count(struct stepper *stepper, struct step_row *entry, enum call_kind kind,
		  const struct trace_call *call)
{
	struct counts *counts = &change(stepper, entry)->counts;
	uint64_t size = call->result;

	counts->of[__builtin_ctzll(counter_of_kind[kind])] += call->count;
	if (kind != CALL_READ && kind != CALL_WRITE)
		return;
	counts->of[transfer_counters[kind].bytes] += call->count * size;
	if (size && size < stepper->converter.run.facts.host.node.small_bytes)
		counts->of[transfer_counters[kind].small] += call->count;
	counts->sizes[READ_SIZES + kind][min_u64(bin_of(size), IXSTAT_SIZE_BINS - 1)] += call->count;
}

static void on_call(struct trace_sink *sink, const struct trace_call *call)
{
	enum call_kind kind = call->unfinished ? NR_CALL_KINDS : kind_of_call(call);
	const struct trace_name *name = call->name;
	struct stepper *stepper = stepper_of(sink);
	struct step_row *task = call->thread->memo;
	struct volume volume = { .dev = name ? name->dev : 0, .fstype = name ? name->fstype : "" };

	reach(stepper, call->ended_ns);
	if (kind == CALL_EXEC && name)
		rename_task(stepper, call->thread, basename(name->text));
	if (kind == NR_CALL_KINDS || !counter_of_kind[kind])
		return;
	count(stepper, task, kind, call);
	count(stepper, task->process, kind, call);
	count(stepper, &stepper->cgroup, kind, call);
	count(stepper, mount_of(stepper, &volume), kind, call);
}

static void ignore_call(struct trace_sink *sink UNUSED, const struct trace_call *call UNUSED)
{
}

/* A run's length and the names of its mounts are known only at its end, so it is read twice. */
static void measure_run(struct stepper *stepper)
{
	struct run_reader *run = &stepper->converter.run;
	const struct volume *volume;

	run_reader_play(run, &(struct trace_sink){ ignore_thread, ignore_call, ignore_thread, NULL }, NULL);
	if (run->status.lost_calls)
		warnx("%ju calls were lost to a full buffer, and only the totals of the whole run have them",
		      (uintmax_t)run->status.lost_calls);
	list_for_each(volume, &run->volumes)
		mount_of(stepper, volume);
	stepper->length_ns = less(run->status.time_ns, run->facts.boot_ns) % INT64_MAX ?: 1;
	stepper->step_ns = MIN_STEP_NS;
	while (stepper->length_ns / stepper->step_ns > MAX_STEPS)
		stepper->step_ns *= 10;
}

const char *convert_to_steps(const char *path, uint32_t kinds)
{
	struct stepper stepper = { .sink = { on_begin, on_call, on_end, NULL } };

	if (!converter_open(&stepper.converter, path, kinds))
		return NULL;
	measure_run(&stepper);
	stepper.cgroup = new_row(&stepper, converter_cgroup(&stepper.converter));
	change(&stepper, &stepper.cgroup);
	step_up_to(&stepper, 1);
	run_reader_play(&stepper.converter.run, &stepper.sink, NULL);
	step_up_to(&stepper, stepper.length_ns);
	sample(&stepper, stepper.length_ns);
	map_free(&stepper.processes);
	map_free(&stepper.mounts);
	free(stepper.changed.items);
	return converter_close(&stepper.converter);
}
