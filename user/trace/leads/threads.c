// SPDX-License-Identifier: GPL-2.0-only
#include "trace/leads/threads.h"

/* Fewer calls than this may repeat by chance. */
#define LEAST_REPEATED	64

void threads_leave_process(struct thread_table *threads, struct tracked_thread *thread)
{
	struct tracked_process *process = thread->process;

	thread->process = NULL;
	if (--process->holds)
		return;
	open_files_free(&process->ahead);
	open_files_free(&process->behind);
	map_remove(&threads->processes, process);
}

struct tracked_thread *threads_find(const struct thread_table *threads, uint32_t id)
{
	struct tracked_thread **slot = map_find(&threads->by_id, id);

	return slot ? *slot : NULL;
}

struct tracked_thread *threads_add(struct thread_table *threads, const struct trace_thread *info)
{
	struct tracked_thread *thread = must(calloc(1, sizeof(*thread)));

	thread->info = *info;
	thread->holds = 1;
	thread->process = map_at(&threads->processes, info->pid);
	thread->process->holds++;
	if (!threads_find(threads, info->id))
		*map_at(&threads->by_id, info->id) = thread;
	return thread;
}

struct tracked_thread *thread_hold(struct tracked_thread *thread)
{
	if (thread)
		thread->holds++;
	return thread;
}

void threads_release(struct thread_table *threads, struct tracked_thread *thread)
{
	if (!thread || --thread->holds)
		return;
	/* A damaged trace may use an id twice. */
	if (threads_find(threads, thread->info.id) == thread)
		map_remove(&threads->by_id, map_find(&threads->by_id, thread->info.id));
	call_history_free(&thread->history, &threads->history_room);
	free(thread);
}

void loop_release(struct loop *loop)
{
	if (loop && !--loop->holds)
		free(loop);
}

static void leave_loop(struct tracked_thread *thread)
{
	loop_release(thread->loop);
	thread->loop = NULL;
	thread->left_loop = true;
}

void threads_note_end(struct thread_table *threads, struct tracked_thread *thread)
{
	leave_loop(thread);
	threads_release(threads, thread->lead);
	thread->lead = NULL;
	thread->ended = true;
}

static void note_time(struct thread_table *threads, const struct call_pattern *pattern, uint64_t took_ns)
{
	typeof(&threads->times[0]) time = &threads->times[pattern->kind % TIMED_KINDS];

	time->took_ns = time->kind == pattern->kind ? time->took_ns - time->took_ns / 8 + took_ns / 8 : took_ns;
	time->kind = pattern->kind;
}

uint64_t threads_took_ns(const struct thread_table *threads, const struct call_pattern *pattern)
{
	typeof(&threads->times[0]) time = &threads->times[pattern->kind % TIMED_KINDS];

	return time->kind == pattern->kind ? time->took_ns : 0;
}

/* A read, write or seek that fails is in no counter, so it can be no part of a loop. */
static void note_one(struct thread_table *threads, struct tracked_thread *thread,
		     const struct trace_call *call, uint64_t index)
{
	bool can_be_muted = sum_of_op(call->op) != ALWAYS_TRACED;
	struct loop *loop = thread->loop;
	struct call_pattern pattern;

	if (index >= call->count || is_outside_loops(call) || (can_be_muted && call->result < 0))
		return;
	pattern = open_files_note_call(&thread->process->ahead, call, index);
	call_history_add(&thread->history, &pattern, &threads->history_room);
	if (can_be_muted && index + 1 == call->count)
		note_time(threads, &pattern, call->took_ns / call->count);
	/* After a gap, its jump is only a guess. */
	if (loop && loop->patterns[thread->at].kind != pattern.kind)
		leave_loop(thread);
	else if (loop)
		thread->at = (thread->at + 1) % loop->length;
}

void threads_note_call(struct thread_table *threads, struct tracked_thread *thread,
		       const struct trace_call *call)
{
	struct trace_call *first = &threads->first_of_two;
	uint64_t count = max_u64(call->count, first->count), skipped = less(count, HISTORY_CALLS);

	if (call->alternates) {
		*first = *call;
		return;
	}
	if (skipped)
		call_history_break(&thread->history, &threads->history_room);
	if (skipped && thread->loop)
		leave_loop(thread);
	for (uint64_t i = skipped; i < count; i++) {
		note_one(threads, thread, first, i);
		note_one(threads, thread, call, i);
	}
	first->count = 0;
}

static struct loop *find_loop(const struct call_history *history)
{
	uint64_t length = call_history_find_period(history, LEAST_REPEATED);
	struct loop *loop;

	if (!length)
		return NULL;
	loop = must(malloc(sizeof(*loop) + length * sizeof(struct call_pattern)));
	loop->holds = 1;
	loop->length = length;
	for (uint64_t i = 0; i < length; i++)
		loop->patterns[i] = *call_history_at(history, history->end - length + i);
	return loop;
}

static void note_lead(struct thread_table *threads, struct tracked_thread *thread, uint32_t id)
{
	struct tracked_thread *lead = thread_hold(threads_find(threads, id));

	threads_release(threads, thread->lead);
	thread->lead = lead;
	if (lead)
		thread->info.lead_pid = lead->info.pid;
}

/*
 * A thread can be muted after fewer calls of a new loop than one gap holds. Earlier gaps, its own
 * or its followers', may still wait for those calls. So the history runs on for a gap's length.
 */
static void continue_history(struct thread_table *threads, struct tracked_thread *thread)
{
	const struct loop *loop = thread->loop;

	for (uint32_t i = 0; i < IXSTAT_GAP_CALLS; i++)
		call_history_add(&thread->history, &loop->patterns[i % loop->length], &threads->history_room);
}

struct loop *threads_note_gap(struct thread_table *threads, struct tracked_thread *thread,
			      const struct trace_gap *gap, uint32_t *at)
{
	uint64_t calls = ixstat_gap_calls(gap->sums);
	struct loop *loop = thread->loop;
	bool first = !loop, explained;

	note_lead(threads, thread, gap->lead);
	open_files_note_gap(&thread->process->ahead);
	thread->inferred += calls;
	if (first) {
		loop = find_loop(&thread->history);
		thread->loop = loop;
		thread->at = 0;
	}
	explained = loop && calls <= IXSTAT_GAP_CALLS &&
		    loop_explains(loop->patterns, loop->length, thread->at, gap);
	if (first && explained)
		continue_history(threads, thread);
	call_history_break(&thread->history, &threads->history_room);
	if (!explained) {
		leave_loop(thread);
		return NULL;
	}
	*at = thread->at;
	thread->at = (thread->at + calls) % loop->length;
	loop->holds++;
	return loop;
}
