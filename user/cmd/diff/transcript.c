// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>

#include "cmd/diff/transcript.h"

/* The kernel's own errnos begin here, with those that restart a call. */
#define FIRST_RESTART	512
#define LAST_RESTART	516
/* The times of an act's calls are interpolated, so it spans no longer pause. */
#define MAX_PAUSE_NS	1000000

static struct part *find_part(struct transcript *transcript, uint32_t id)
{
	struct part **slot = tfind(&id, &transcript->parts, compare_leading_ids);

	return slot ? *slot : &transcript->top;
}

static void on_begin(struct trace_sink *sink, struct trace_thread *thread)
{
	struct transcript *transcript = container_of(sink, struct transcript, filter.sink);
	struct part *part = must(malloc(sizeof(*part)));
	struct list *siblings;

	pass_begin(sink, thread);
	*part = (struct part){
		.id = thread->id,
		.pid = thread->pid,
		.tid = thread->tid,
		.ppid = thread->ppid,
		.creator = find_part(transcript, thread->creator),
		.brood = thread->tid == thread->pid ? BROOD_PROCESSES : BROOD_THREADS,
	};
	if (*(void **)must(tsearch(part, &transcript->parts, compare_leading_ids)) != part) {
		free(part);
		return;
	}
	siblings = &part->creator->children[part->brood];
	list_add(siblings, part);
	part->ordinal = siblings->length;
	transcript->began_ns = min_u64(transcript->began_ns, thread->began_ns);
}

/* A signal's timing is no file operation. */
static bool is_compared(const struct trace_call *call)
{
	return call->op < IXSTAT_OP_ARGUMENTS && call->result != -EINTR &&
	       (call->result > -FIRST_RESTART || call->result < -LAST_RESTART);
}

static void drop_details(struct act *act, bool exact)
{
	bool on_descriptor = act->op == IXSTAT_OP_OPEN || act->op == IXSTAT_OP_CLOSE;

	/* Which descriptor was free depends on the other threads. */
	if (act->result > 0 && (on_descriptor || !exact))
		act->result = 0;
	if (!on_descriptor && (exact || act->op == IXSTAT_OP_WRITE))
		return;
	act->step = 0;
	if (act->op == IXSTAT_OP_OPEN)
		act->argument &= exact ? ~(uint64_t)IXSTAT_OPEN_CREATED : O_ACCMODE;
	else
		act->argument = 0;
}

static bool resembles_last(const struct part *part, const struct act *act)
{
	const struct act *last = &part->acts[part->length - 1];

	return !act->alternates && !last->alternates && (part->length < 2 || !last[-1].alternates) &&
	       act->op == last->op && act->name == last->name && act->other == last->other &&
	       act->result == last->result && act->first_ns - last->last_ns < MAX_PAUSE_NS;
}

/* Where a file's only writer writes says nothing of the order, so that need not be kept. */
static bool join_last(const struct transcript *transcript, struct part *part, const struct act *act)
{
	struct act *last = &part->acts[part->length - 1];

	if (!resembles_last(part, act))
		return false;
	if (act->op == IXSTAT_OP_WRITE && !transcript->exact && !path_has_writers(act->name, transcript->side))
		last->blurred = true;
	else if (act->argument != last->argument || act->step || last->step)
		return false;
	last->count += act->count;
	last->last_ns = act->last_ns;
	return true;
}

static void add_act(struct part *part, const struct act *act)
{
	if (part->length == part->capacity) {
		part->capacity += part->capacity / 2 + 4;
		part->acts = must(reallocarray(part->acts, part->capacity, sizeof(*act)));
	}
	part->acts[part->length++] = *act;
}

static void on_call(struct trace_sink *sink, const struct trace_call *call)
{
	struct transcript *transcript = container_of(sink, struct transcript, filter.sink);
	struct part *part = find_part(transcript, call->thread->id);
	struct act act = {
		.argument = call->argument,
		.step = call->step,
		.count = call->count,
		.result = call->result,
		.first_ns = call->began_ns,
		.last_ns = call->ended_ns,
		.op = call->op,
		.alternates = call->alternates,
	};

	pass_call(sink, call);
	if (!is_compared(call)) {
		if (part->length)
			part->acts[part->length - 1].alternates = false;
		return;
	}
	act.name = paths_add(transcript->paths, transcript->side, call->name);
	act.other = paths_add(transcript->paths, transcript->side, call->other);
	if (call->result >= 0)
		paths_note(transcript->side, call, act.name, act.other);
	drop_details(&act, transcript->exact);
	if (!part->length || !join_last(transcript, part, &act))
		add_act(part, &act);
}

static void on_end(struct trace_sink *sink, struct trace_thread *thread)
{
	struct transcript *transcript = container_of(sink, struct transcript, filter.sink);
	struct part *part = find_part(transcript, thread->id);

	memcpy(part->comm, thread->comm, COMM_SIZE - 1);
	part->ended_ns = thread->ended_ns;
	part->exited = thread->ending == IXSTAT_ENDED_EXIT;
	pass_end(sink, thread);
}

void transcript_init(struct transcript *transcript, struct paths *paths, enum side side, bool exact)
{
	*transcript = (struct transcript){
		.filter.sink = { on_begin, on_call, on_end },
		.top.exited = true,
		.began_ns = UINT64_MAX,
		.paths = paths,
		.side = side,
		.exact = exact,
	};
}

static void empty_part(struct part *part)
{
	for (int brood = 0; brood < NR_BROODS; brood++)
		free(part->children[brood].items);
	free(part->acts);
}

static void free_part(void *part)
{
	empty_part(part);
	free(part);
}

void transcript_free(struct transcript *transcript)
{
	tdestroy(transcript->parts, free_part);
	empty_part(&transcript->top);
}
