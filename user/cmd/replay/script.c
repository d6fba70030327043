// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "cmd/replay/script.h"

static int compare_files(const void *left, const void *right)
{
	const struct name *a = left, *b = right;

	return compare_numbers(a->inode, b->inode) ?: compare_numbers(a->dev, b->dev) ?:
	       compare_numbers(a->generation, b->generation);
}

static int compare_names(const void *left, const void *right)
{
	const struct name *a = left, *b = right;

	return compare_files(a, b) ?: compare_numbers(a->kind, b->kind) ?:
	       compare_numbers(a->size, b->size) ?: strcmp(a->text, b->text);
}

static const struct name *keep_name(struct script *script, struct trace_name *name)
{
	struct name key, *kept, **slot;

	if (!name || name->memo)
		return name ? name->memo : NULL;
	key = (struct name){ name->kind, name->dev, name->inode, name->generation, name->mode,
			      name->size, .text = name->text };
	slot = must(tsearch(&key, &script->names, compare_names));
	if (*slot == &key) {
		kept = plan_alloc(script->plan, sizeof(*kept));
		*kept = key;
		kept->text = plan_text(script->plan, name->text, strlen(name->text));
		kept->file = *(struct name **)must(tsearch(kept, &script->files, compare_files));
		*slot = kept;
	}
	name->memo = *slot;
	return *slot;
}

static struct step *add_step(struct plan *plan, struct worker *worker, enum step_kind kind,
			     uint8_t nr_acts, uint64_t time_ns)
{
	struct step *step = plan_alloc(plan, sizeof(*step) + nr_acts * sizeof(struct act));

	list_add(&plan->steps, step);
	*step = (struct step){ .worker = worker, .kind = kind, .nr_acts = nr_acts, .began_ns = time_ns,
			       .ended_ns = time_ns, .serial = plan->steps.length };
	*(worker->last ? &worker->last->next : &worker->first) = step;
	worker->last = step;
	plan->began_ns = plan->began_ns ?: time_ns;
	plan->ended_ns = max_u64(plan->ended_ns, time_ns);
	return step;
}

/* One that does not go with its op is none. */
static enum ixstat_variant variant_of(const struct trace_call *call)
{
	enum ixstat_variant variant = call->argument % BIT(IXSTAT_VARIANT_BITS);

	if ((call->op == IXSTAT_OP_CHANGE &&
	     (variant < IXSTAT_VARIANT_READLINK || variant == IXSTAT_VARIANT_XATTR)) ||
	    (call->op == IXSTAT_OP_LOOKUP && variant >= IXSTAT_VARIANT_READLINK))
		return variant;
	return IXSTAT_VARIANT_OTHER;
}

static struct fold keep_call(struct script *script, const struct trace_call *call)
{
	struct act act = {
		.op = call->op,
		.variant = variant_of(call),
		.name = keep_name(script, call->name),
		.other = keep_name(script, call->other),
		.argument = call->argument,
		.result = call->result,
		.stride = call->step,
		.took_ns = call->took_ns,
	};

	script->plan->calls = capped_sum(script->plan->calls, call->count);
	return (struct fold){ act, call->thread->memo, call->count, call->began_ns, call->ended_ns };
}

/* Takes the first @count off a fold. */
static struct act take_calls(struct fold *fold, uint64_t count)
{
	struct act act = fold->act;

	act.took_ns = (__uint128_t)act.took_ns * count / fold->count;
	fold->act.argument += count * act.stride;
	fold->act.took_ns -= act.took_ns;
	fold->count -= count;
	return act;
}

static bool is_copy(const struct act *from, const struct act *to)
{
	return from->op == IXSTAT_OP_COPY_FROM && to->op == IXSTAT_OP_COPY_TO &&
	       from->result == to->result && !from->took_ns;
}

/* The sides of a copy come as two calls. The first leaves an empty step behind. */
static void join_copy(struct step *before, struct step *step)
{
	if (!before || before->nr_acts != 1 || before->count != 1 || step->count != 1 ||
	    !is_copy(before->acts, step->acts))
		return;
	step->acts[1] = step->acts[0];
	step->acts[0] = before->acts[0];
	step->nr_acts = 2;
	step->kind = STEP_COPY;
	before->nr_acts = 0;
}

static void add_calls(struct plan *plan, struct fold *fold, struct fold *second, uint64_t count)
{
	bool has_two = second || fold->act.op == IXSTAT_OP_COPY_TO;
	struct step *before, *step;

	if (!count)
		return;
	before = fold->worker->last;
	step = add_step(plan, fold->worker, STEP_CALLS, 1 + has_two, fold->began_ns);
	step->nr_acts = second ? 2 : 1;
	step->count = count;
	step->ended_ns = max_u64(fold->began_ns, fold->ended_ns);
	step->acts[0] = take_calls(fold, count);
	if (!second) {
		join_copy(before, step);
		return;
	}
	step->acts[1] = take_calls(second, count);
	if (is_copy(&step->acts[0], &step->acts[1]))
		step->kind = STEP_COPY;
}

/* In whole rounds, each of which starts with the open or the copy's source, if it has one. */
static void add_alternating(struct plan *plan, struct fold *a, struct fold *b)
{
	if (b->act.op == IXSTAT_OP_OPEN || b->act.op == IXSTAT_OP_COPY_FROM) {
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
static void flush_first_half(struct script *script)
{
	add_calls(script->plan, &script->first_half, NULL, script->first_half.count);
}

static void on_call(struct trace_sink *sink, const struct trace_call *call)
{
	struct script *script = container_of(sink, struct script, sink);
	struct fold fold;

	if (kind_of_op[call->op] == NR_CALL_KINDS)
		return;
	fold = keep_call(script, call);
	if (script->first_half.count && script->first_half.worker == fold.worker) {
		add_alternating(script->plan, &script->first_half, &fold);
		return;
	}
	flush_first_half(script);
	if (call->alternates)
		script->first_half = fold;
	else
		add_calls(script->plan, &fold, NULL, fold.count);
}

static struct crew *find_crew(struct script *script, uint32_t pid)
{
	struct crew key = { .pid = pid }, **slot = tfind(&key, &script->crews, compare_leading_ids);

	return slot && pid ? *slot : NULL;
}

/* A thread can only be started from within its process. */
static struct worker *creator_of(struct script *script, const struct trace_thread *thread,
				 const struct crew *crew)
{
	struct worker key = { .id = thread->creator };
	struct worker **slot = tfind(&key, &script->workers, compare_leading_ids);

	if (slot && (!crew || (*slot)->crew == crew))
		return *slot;
	crew = crew ?: find_crew(script, thread->ppid);
	return crew ? crew->living : script->plan->launcher;
}

static struct worker *add_worker(struct plan *plan, struct crew *crew)
{
	struct worker *worker = plan_alloc(plan, sizeof(*worker));

	worker->index = plan->nr_workers++;
	worker->crew = crew;
	worker->next_living = crew->living;
	if (crew->living)
		crew->living->previous_living = worker;
	crew->living = worker;
	return worker;
}

static void on_begin(struct trace_sink *sink, struct trace_thread *thread)
{
	struct script *script = container_of(sink, struct script, sink);
	struct plan *plan = script->plan;
	struct crew *crew = find_crew(script, thread->pid);
	struct worker *creator = creator_of(script, thread, crew);
	struct step *step;

	flush_first_half(script);
	step = add_step(plan, creator, STEP_SPAWN, 0, thread->began_ns);
	if (++script->living > script->max_workers)
		errx(EXIT_FAILURE, "the run has over %" PRIu64 " threads at once; see --max-tasks",
		     script->max_workers);
	plan->most_workers = max_u64(plan->most_workers, script->living);
	if (!crew) {
		crew = plan_alloc(plan, sizeof(*crew));
		*crew = (struct crew){ .pid = thread->pid, .parent = creator->crew, .fork = step };
		must(tsearch(crew, &script->crews, compare_leading_ids));
		plan->nr_crews++;
	}
	step->child = add_worker(plan, crew);
	step->child->id = thread->id;
	step->child->tid = thread->tid;
	step->child->creator = creator;
	must(tsearch(step->child, &script->workers, compare_leading_ids));
	thread->memo = step->child;
}

static void on_end(struct trace_sink *sink, struct trace_thread *thread)
{
	struct script *script = container_of(sink, struct script, sink);
	struct worker *worker = thread->memo, *previous = worker->previous_living;
	struct crew *crew = worker->crew;
	struct step *step;

	flush_first_half(script);
	step = add_step(script->plan, worker, STEP_END, 0, thread->ended_ns);
	script->living--;
	memcpy(worker->comm, thread->comm, COMM_SIZE - 1);
	tdelete(worker, &script->workers, compare_leading_ids);
	*(previous ? &previous->next_living : &crew->living) = worker->next_living;
	if (worker->next_living)
		worker->next_living->previous_living = previous;
	if (!crew->living) {
		crew->exit = step;
		tdelete(crew, &script->crews, compare_leading_ids);
	}
}

void script_init(struct script *script, struct plan *plan, uint64_t max_workers)
{
	*script = (struct script){ { on_begin, on_call, on_end }, plan, .max_workers = max_workers };
	plan->launcher = add_worker(plan, plan_alloc(plan, sizeof(struct crew)));
}

void script_free(struct script *script)
{
	tdestroy(script->names, keep);
	tdestroy(script->files, keep);
	tdestroy(script->workers, keep);
	tdestroy(script->crews, keep);
}
