// SPDX-License-Identifier: GPL-2.0-only
/* Turns a trace's events into the threads and steps of a plan. */
#include <inttypes.h>

#include "cmd/replay/plan.h"
#include "lib/map.h"

/* Calls that have yet to become steps. */
struct fold {
	struct plan_call call;
	struct plan_thread *thread;
	uint64_t count, began_ns, ended_ns;
};

struct file_id {
	uint64_t dev, inode, generation;
};

struct name_key {
	struct file_id file;
	uint64_t size;
	uint32_t kind, text_hash;
};

struct loader {
	struct trace_sink sink;
	struct plan *plan;
	uint64_t max_threads, living;

	MAP(struct name_key, struct plan_name *) names;
	MAP(struct file_id, struct plan_name *) files;	/* the first name of each */
	MAP(uint32_t, struct plan_thread *) threads;		/* that are alive, by id */
	MAP(uint32_t, struct plan_process *) processes;		/* likewise, by pid */
	struct fold first_half;	/* of an alternating fold, if it has a count */
};

/* A trace may send one name many times. To save memory, the plan keeps one copy. */
static const struct plan_name *keep_name(struct loader *loader, struct trace_name *name)
{
	struct plan_name **kept, **first;
	struct name_key key;

	if (!name || name->memo)
		return name ? name->memo : NULL;
	key = (struct name_key){ { name->dev, name->inode, name->generation }, name->size, name->kind,
				 map_hash(0, name->text, strlen(name->text)) };
	kept = map_at(&loader->names, key);
	if (!*kept || strcmp((*kept)->text, name->text) != 0) {
		*kept = plan_alloc(loader->plan, sizeof(**kept));
		first = map_at(&loader->files, key.file);
		*first = *first ?: *kept;
		**kept = (struct plan_name){ name->kind, name->mode, name->size, *first,
					     plan_text(loader->plan, name->text, strlen(name->text)) };
	}
	name->memo = *kept;
	return *kept;
}

static struct step *add_step(struct plan *plan, struct plan_thread *thread, enum step_kind kind,
			     uint8_t nr_calls, uint64_t time_ns)
{
	struct step *step = plan_alloc(plan, sizeof(*step) + nr_calls * sizeof(struct plan_call));

	list_add(&plan->steps, step);
	*step = (struct step){ .thread = thread, .kind = kind, .nr_calls = nr_calls, .began_ns = time_ns,
			       .ended_ns = time_ns, .serial = plan->steps.length };
	*(thread->last ? &thread->last->next : &thread->first) = step;
	thread->last = step;
	plan->began_ns = plan->began_ns ?: time_ns;
	plan->ended_ns = max_u64(plan->ended_ns, time_ns);
	return step;
}

/* A variant that does not belong to its op is ignored. */
static enum ixstat_variant variant_of(const struct trace_call *traced)
{
	enum ixstat_variant variant = traced->argument % BIT(IXSTAT_VARIANT_BITS);

	if ((traced->op == IXSTAT_OP_CHANGE &&
	     (variant < IXSTAT_VARIANT_READLINK || variant == IXSTAT_VARIANT_XATTR)) ||
	    (traced->op == IXSTAT_OP_LOOKUP && variant >= IXSTAT_VARIANT_READLINK))
		return variant;
	return IXSTAT_VARIANT_OTHER;
}

static struct fold keep_call(struct loader *loader, const struct trace_call *traced)
{
	struct plan_call call = {
		.op = traced->op,
		.variant = variant_of(traced),
		.name = keep_name(loader, traced->name),
		.other = keep_name(loader, traced->other),
		.argument = traced->argument,
		.result = traced->result,
		.stride = traced->step,
		.took_ns = traced->took_ns,
		.opening = traced->name ? traced->name->opening : 0,
	};

	if (traced->op == IXSTAT_OP_LOCK) {
		call.lock_start = traced->lock_start;
		call.lock_length = traced->lock_length;
	}
	loader->plan->nr_calls = capped_sum(loader->plan->nr_calls, traced->count);
	return (struct fold){ call, traced->thread->memo, traced->count, traced->began_ns,
			      traced->ended_ns };
}

/* Takes the first @count off a fold. */
static struct plan_call take_calls(struct fold *fold, uint64_t count)
{
	struct plan_call call = fold->call;

	call.took_ns = (__uint128_t)call.took_ns * count / fold->count;
	fold->call.argument += count * call.stride;
	fold->call.took_ns -= call.took_ns;
	fold->count -= count;
	return call;
}

static bool is_copy(const struct plan_call *from, const struct plan_call *to)
{
	return from->op == IXSTAT_OP_COPY_FROM && to->op == IXSTAT_OP_COPY_TO &&
	       from->result == to->result && !from->took_ns;
}

/* The sides of a copy come as two calls. The first leaves an empty step behind. */
static void join_copy(struct step *before, struct step *step)
{
	if (!before || before->nr_calls != 1 || before->count != 1 || step->count != 1 ||
	    !is_copy(before->calls, step->calls))
		return;
	step->calls[1] = step->calls[0];
	step->calls[0] = before->calls[0];
	step->nr_calls = 2;
	step->kind = STEP_COPY;
	before->nr_calls = 0;
}

static void add_calls(struct plan *plan, struct fold *fold, struct fold *second, uint64_t count)
{
	bool has_two = second || fold->call.op == IXSTAT_OP_COPY_TO;
	struct step *before, *step;

	if (!count)
		return;
	before = fold->thread->last;
	step = add_step(plan, fold->thread, STEP_CALLS, 1 + has_two, fold->began_ns);
	step->nr_calls = second ? 2 : 1;
	step->count = count;
	step->ended_ns = max_u64(fold->began_ns, fold->ended_ns);
	step->calls[0] = take_calls(fold, count);
	if (!second) {
		join_copy(before, step);
		return;
	}
	step->calls[1] = take_calls(second, count);
	if (is_copy(&step->calls[0], &step->calls[1]))
		step->kind = STEP_COPY;
}

/* Adds whole rounds. Each round starts with the open or the copy's source, if it has one. */
static void add_alternating(struct plan *plan, struct fold *a, struct fold *b)
{
	if (b->call.op == IXSTAT_OP_OPEN || b->call.op == IXSTAT_OP_COPY_FROM) {
		struct fold *first = a;

		add_calls(plan, first, NULL, 1);
		a = b;
		b = first;
	}
	add_calls(plan, a, b, min_u64(a->count, b->count));
	a->began_ns = a->ended_ns;
	add_calls(plan, a, NULL, a->count);
	add_calls(plan, b, NULL, b->count);
}

/* From a newer module, the second half of a fold may be of an unknown kind, and never come. */
static void flush_first_half(struct loader *loader)
{
	add_calls(loader->plan, &loader->first_half, NULL, loader->first_half.count);
}

static void on_call(struct trace_sink *sink, const struct trace_call *traced)
{
	struct loader *loader = container_of(sink, struct loader, sink);
	struct fold fold;

	/* An AIO request is made when it was submitted. */
	if (kind_of_op[traced->op] == NR_CALL_KINDS || traced->op == IXSTAT_OP_AWAIT)
		return;
	fold = keep_call(loader, traced);
	if (loader->first_half.count && loader->first_half.thread == fold.thread) {
		add_alternating(loader->plan, &loader->first_half, &fold);
		return;
	}
	flush_first_half(loader);
	if (traced->alternates)
		loader->first_half = fold;
	else
		add_calls(loader->plan, &fold, NULL, fold.count);
}

static struct plan_process *find_process(struct loader *loader, uint32_t pid)
{
	struct plan_process **slot = map_find(&loader->processes, pid);

	return slot && pid ? *slot : NULL;
}

/* A thread can only be started from within its process. */
static struct plan_thread *creator_of(struct loader *loader, const struct trace_thread *traced,
				      const struct plan_process *process)
{
	struct plan_thread **slot = map_find(&loader->threads, traced->creator);

	if (slot && (!process || (*slot)->process == process))
		return *slot;
	process = process ?: find_process(loader, traced->ppid);
	return process ? LIST_FIRST(&process->living) : loader->plan->launcher;
}

static struct plan_thread *add_thread(struct plan *plan, struct plan_process *process)
{
	struct plan_thread *thread = plan_alloc(plan, sizeof(*thread));

	thread->index = plan->nr_threads++;
	thread->process = process;
	LIST_INSERT_HEAD(&process->living, thread, siblings);
	return thread;
}

static void on_begin(struct trace_sink *sink, struct trace_thread *traced)
{
	struct loader *loader = container_of(sink, struct loader, sink);
	struct plan *plan = loader->plan;
	struct plan_process *process = find_process(loader, traced->pid);
	struct plan_thread *creator = creator_of(loader, traced, process);
	struct step *step;

	flush_first_half(loader);
	step = add_step(plan, creator, STEP_SPAWN, 0, traced->began_ns);
	if (!process) {
		process = plan_alloc(plan, sizeof(*process));
		*process = (struct plan_process){ .pid = traced->pid, .parent = creator->process,
						  .fork = step };
		*map_at(&loader->processes, process->pid) = process;
		plan->nr_processes++;
	}
	step->child = add_thread(plan, process);
	step->child->tid = traced->tid;
	step->child->creator = creator;
	*map_at(&loader->threads, traced->id) = step->child;
	traced->memo = step->child;
	plan->most_threads = max_u64(plan->most_threads, ++loader->living);
	if (plan->most_threads > loader->max_threads)
		errx(EXIT_FAILURE, "the run has over %" PRIu64 " threads at once; see --max-tasks",
		     loader->max_threads);
}

static void on_end(struct trace_sink *sink, struct trace_thread *traced)
{
	struct loader *loader = container_of(sink, struct loader, sink);
	struct plan_thread *thread = traced->memo;
	struct plan_process *process = thread->process;
	struct step *step;

	flush_first_half(loader);
	step = add_step(loader->plan, thread, STEP_END, 0, traced->ended_ns);
	loader->living--;
	memcpy(thread->comm, traced->comm, COMM_SIZE - 1);
	map_remove(&loader->threads, map_find(&loader->threads, traced->id));
	LIST_REMOVE(thread, siblings);
	if (LIST_EMPTY(&process->living)) {
		process->exit = step;
		map_remove(&loader->processes, map_find(&loader->processes, process->pid));
	}
}

void plan_load(struct plan *plan, struct run_reader *run, uint64_t max_threads)
{
	struct loader loader = { { on_begin, on_call, on_end, NULL }, plan, .max_threads = max_threads };

	plan->launcher = add_thread(plan, plan_alloc(plan, sizeof(struct plan_process)));
	run_reader_play(run, &loader.sink, NULL);
	map_free(&loader.names);
	map_free(&loader.files);
	map_free(&loader.threads);
	map_free(&loader.processes);
}
