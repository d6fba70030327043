// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "source/run_node.h"
#include "source/run_rows.h"

#define MIN_STEP_NS	(NS_PER_SECOND / 100)
#define MAX_STEPS	10000
#define CALL_COUNTERS	(FILE_CALLS | BIT(IXSTAT_READ_BYTES) | BIT(IXSTAT_WRITE_BYTES) | \
			 BIT(IXSTAT_SMALL_READS) | BIT(IXSTAT_SMALL_WRITES))

struct tally {
	uint64_t key;		/* a process's pid, or a mount's device */
	struct row row;
	struct tally *process;	/* of a task */
	uint32_t threads;	/* of a process, that are alive */
	bool changed, ended;
};

struct stepper {
	struct trace_sink sink;
	struct run_node node;
	uint64_t step_ns, length_ns;
	uint64_t due_ns;	/* the next sample */
	struct tally cgroup;
	void *processes, *mounts;
	struct list changed;
};

static struct stepper *stepper_of(struct trace_sink *sink)
{
	return container_of(sink, struct stepper, sink);
}

static struct tally *find_tally(void *const *index, uint64_t key)
{
	struct tally **slot = tfind(&key, index, compare_leading_keys);

	return slot ? *slot : NULL;
}

/* It joins @index, if that is given. */
static struct tally *new_tally(void **index, uint64_t key, struct label label)
{
	struct tally *tally = must(calloc(1, sizeof(*tally)));

	*tally = (struct tally){ key, .row = { label, { .measured = CALL_COUNTERS } } };
	if (index)
		must(tsearch(tally, index, compare_leading_keys));
	return tally;
}

static struct row *change(struct stepper *stepper, struct tally *tally)
{
	if (!tally->changed)
		list_add(&stepper->changed, tally);
	tally->changed = true;
	return &tally->row;
}

static void sample(struct stepper *stepper, uint64_t elapsed_ns)
{
	struct run_node *node = &stepper->node;
	struct tally *tally;

	run_node_begin(node, elapsed_ns);
	list_for_each(tally, &stepper->changed) {
		run_node_put(node, &tally->row);
		tally->changed = false;
		if (!tally->ended)
			continue;
		if (tally->row.label.exited && node->kinds & BIT(tally->row.label.kind))
			ledger_drop(&node->ledger, &tally->row.label);
		free(tally);
	}
	stepper->changed.length = 0;
	run_node_sample(node, stepper->step_ns);
}

static void step_up_to(struct stepper *stepper, uint64_t elapsed_ns)
{
	for (; stepper->due_ns < min_u64(elapsed_ns, stepper->length_ns);
	     stepper->due_ns += stepper->step_ns)
		sample(stepper, stepper->due_ns);
}

static uint64_t since_start(const struct run_reader *run, uint64_t time_ns)
{
	return time_ns - min_u64(time_ns, run->facts.boot_ns);
}

static void reach(struct stepper *stepper, uint64_t time_ns)
{
	step_up_to(stepper, since_start(&stepper->node.run, time_ns));
}

static void on_begin(struct trace_sink *sink, struct trace_thread *thread)
{
	struct stepper *stepper = stepper_of(sink);
	struct tally *process = find_tally(&stepper->processes, thread->pid), *task;
	struct run_node *node = &stepper->node;

	reach(stepper, thread->began_ns);
	if (!process)
		process = new_tally(&stepper->processes, thread->pid,
				    run_node_task(node, thread->pid, 0, thread->comm));
	task = new_tally(NULL, 0, run_node_task(node, thread->pid, thread->tid ?: NO_ID, thread->comm));
	task->process = process;
	process->threads++;
	thread->memo = task;
	change(stepper, process);
	change(stepper, task);
}

/* A process goes by the name of its leader. */
static void rename_task(struct stepper *stepper, const struct trace_thread *thread, const char *comm)
{
	struct tally *task = thread->memo;

	strncpy(change(stepper, task)->label.comm, comm, COMM_SIZE - 1);
	if (thread->tid == thread->pid)
		memcpy(change(stepper, task->process)->label.comm, task->row.label.comm, COMM_SIZE);
}

static void end_tally(struct stepper *stepper, struct tally *tally, enum ixstat_ending ending)
{
	change(stepper, tally)->label.exited = ending != IXSTAT_ENDED_STOP;
	tally->ended = true;
}

static void on_end(struct trace_sink *sink, struct trace_thread *thread)
{
	struct stepper *stepper = stepper_of(sink);
	struct tally *task = thread->memo;

	reach(stepper, thread->ended_ns);
	rename_task(stepper, thread, thread->comm);
	end_tally(stepper, task, thread->ending);
	if (--task->process->threads)
		return;
	tdelete(task->process, &stepper->processes, compare_leading_keys);
	end_tally(stepper, task->process, thread->ending);
}

static struct tally *mount_of(struct stepper *stepper, const struct volume *volume)
{
	return find_tally(&stepper->mounts, volume->dev) ?:
	       new_tally(&stepper->mounts, volume->dev, run_node_mount(&stepper->node, volume));
}

static void count(struct stepper *stepper, struct tally *tally, enum call_kind kind,
		  const struct trace_call *call)
{
	struct counts *counts = &change(stepper, tally)->counts;
	uint64_t size = call->result;
	int way = kind - CALL_READ;

	counts->of[__builtin_ctzll(counter_of_kind[kind])] += call->count;
	if (kind > CALL_WRITE)
		return;
	counts->of[IXSTAT_READ_BYTES + way] += call->count * size;
	if (size && size < stepper->node.run.facts.site.node.small_bytes)
		counts->of[IXSTAT_SMALL_READS + way] += call->count;
	counts->sizes[way][min_u64(bin_of(size), IXSTAT_SIZE_BINS - 1)] += call->count;
}

static void on_call(struct trace_sink *sink, const struct trace_call *call)
{
	enum call_kind kind = call->result >= 0 ? kind_of_op[call->op] :
			      is_miss(call) ? CALL_MISS : CALL_FAILURE;
	const struct trace_name *name = call->name;
	struct stepper *stepper = stepper_of(sink);
	struct tally *task = call->thread->memo;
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

static void ignore_thread(struct trace_sink *sink UNUSED, struct trace_thread *thread UNUSED)
{
}

static void ignore_call(struct trace_sink *sink UNUSED, const struct trace_call *call UNUSED)
{
}

/* Only its end tells how long a run was, and what its mounts are called. */
static void survey(struct stepper *stepper)
{
	struct run_reader *run = &stepper->node.run;
	const struct volume *volume;

	run_reader_play(run, &(struct trace_sink){ ignore_thread, ignore_call, ignore_thread }, NULL);
	if (run->status.lost_calls)
		warnx("%ju calls were lost to a full buffer, and only the totals of the whole run have them",
		      (uintmax_t)run->status.lost_calls);
	list_for_each(volume, &run->volumes)
		mount_of(stepper, volume);
	stepper->length_ns = since_start(run, run->status.time_ns) % INT64_MAX ?: 1;
	stepper->step_ns = MIN_STEP_NS;
	while (stepper->length_ns / stepper->step_ns > MAX_STEPS)
		stepper->step_ns *= 10;
}

const char *run_in_steps(const char *path, uint32_t kinds)
{
	struct stepper stepper = { .sink = { on_begin, on_call, on_end } };

	run_node_open(&stepper.node, path, kinds);
	survey(&stepper);
	stepper.cgroup.row = (struct row){ run_node_cgroup(&stepper.node), { .measured = CALL_COUNTERS } };
	change(&stepper, &stepper.cgroup);
	step_up_to(&stepper, 1);
	run_reader_play(&stepper.node.run, &stepper.sink, NULL);
	step_up_to(&stepper, stepper.length_ns);
	sample(&stepper, stepper.length_ns);
	tdestroy(stepper.mounts, free);
	free(stepper.changed.items);
	return run_node_close(&stepper.node);
}
