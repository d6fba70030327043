// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/run/run.h"
#include "trace/shape.h"

/* How many calls must have repeated before a thread is muted. It doubles with each false start. */
#define FIRST_REPEATS	128
#define FALSE_START	4	/* it left its loop within this many times the repeats needed */

/* A gap costs about as much as this many traced calls. */
#define CALLS_PER_GAP	4

static uint64_t repeats_needed(const struct tracked_thread *thread)
{
	return thread->muting.repeats ?: FIRST_REPEATS;
}

static bool is_looping(const struct tracked_thread *thread)
{
	return thread->history.period && thread->muting.signature;
}

/* Hashes the loop, the same wherever it is entered. Returns 0 if muting would save nothing. */
static uint64_t signature_of(const struct call_history *history)
{
	uint64_t signature = 0, calls = 0, gaps = 0;

	for (uint64_t at = history->end - history->period; at < history->end; at++) {
		const struct call_pattern *pattern = call_history_at(history, at);
		const struct call_pattern *before = call_history_at(history, at - 1);
		bool unseen = sum_of_op(pattern->op) != ALWAYS_TRACED;

		signature += hash_mix(hash_mix(before->kind, pattern->kind), pattern->jump);
		calls += unseen;
		gaps += unseen && sum_of_op(before->op) == ALWAYS_TRACED;
	}
	return calls && calls >= CALLS_PER_GAP * gaps ? signature : 0;
}

/* A search takes time in proportion to the history, so searches get rarer as it grows. */
static void search_for_loop(struct tracked_thread *thread)
{
	struct call_history *history = &thread->history;

	if (history->period || history->end < thread->muting.next_search)
		return;
	thread->muting.next_search = history->end + min_u64(history->end - history->unbroken,
							    history->capacity) / 8 + 1;
	history->period = call_history_find_period(history, repeats_needed(thread));
	thread->muting.signature = signature_of(history);
}

static void mute(const struct tracer *tracer, struct tracked_thread *thread, struct tracked_thread *lead)
{
	if (!tracer_mute(tracer, thread->info.tid, lead->info.id))
		return;
	thread->muting.lead = lead->info.id;
	thread->muting.inferred_before = thread->inferred;
	thread->left_loop = false;
}

static void unmute(const struct tracer *tracer, struct tracked_thread *thread)
{
	uint64_t repeats = repeats_needed(thread);

	tracer_mute(tracer, thread->info.tid, 0);
	thread->muting.lead = 0;
	if (thread->inferred - thread->muting.inferred_before < FALSE_START * repeats)
		thread->muting.repeats = min_u64(2 * repeats, HISTORY_CALLS);
}

/* A thread is traced again when it or its lead leaves the loop, or when the lead ends. */
static void check_muted(const struct thread_table *threads, const struct tracer *tracer,
			struct tracked_thread *thread)
{
	struct tracked_thread *lead = threads_find(threads, thread->muting.lead);

	if (thread->left_loop || !lead || lead->ended || !is_looping(lead))
		unmute(tracer, thread);
	else
		lead->muting.leads = true;
}

/* In each group, a thread that is already a lead comes first. */
static int compare_looping(const void *left, const void *right)
{
	const struct tracked_thread *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(a->muting.signature, b->muting.signature) ?:
	       compare_numbers(b->muting.leads, a->muting.leads) ?:
	       compare_numbers(a->info.id, b->info.id);
}

static void form_groups(const struct tracer *tracer, struct list *looping)
{
	struct tracked_thread *thread, *lead = NULL;

	list_sort(looping, compare_looping);
	list_for_each(thread, looping) {
		if (!lead || lead->muting.signature != thread->muting.signature)
			lead = thread;
		else if (!thread->muting.leads)
			mute(tracer, thread, lead);
	}
}

void muting_update(struct thread_table *threads, const struct tracer *tracer)
{
	struct list looping = {};	/* threads that are traced, and in a loop that is worth muting */
	struct tracked_thread **each;

	map_for_each(each, &threads->by_id)
		(*each)->muting.leads = false;
	map_for_each(each, &threads->by_id)
		if (!(*each)->ended && (*each)->muting.lead)
			check_muted(threads, tracer, *each);
	map_for_each(each, &threads->by_id) {
		if ((*each)->ended || (*each)->muting.lead)
			continue;
		search_for_loop(*each);
		if (is_looping(*each))
			list_add(&looping, *each);
	}
	form_groups(tracer, &looping);
	free(looping.items);
}
