// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>

#include "trace/leads/cast.h"

#define ALL_TAPES_BYTES	(128 << 20)

/* Fewer may repeat by chance. */
#define LEAST_REPEATED	64

void cast_init(struct cast *cast)
{
	*cast = (struct cast){ .tape_room = ALL_TAPES_BYTES };
}

static struct household *hold_household(struct cast *cast, const struct trace_thread *thread)
{
	struct household **slot = tfind(&thread->pid, &cast->households, compare_leading_ids), *household;

	household = slot ? *slot : must(calloc(1, sizeof(*household)));
	household->pid = thread->pid;
	household->holds++;
	must(tsearch(household, &cast->households, compare_leading_ids));
	return household;
}

void cast_leave_household(struct cast *cast, struct performer *performer)
{
	struct household *household = performer->household;

	performer->household = NULL;
	if (--household->holds)
		return;
	tdelete(household, &cast->households, compare_leading_ids);
	roles_free(&household->ahead);
	roles_free(&household->behind);
	free(household);
}

struct performer *cast_find(const struct cast *cast, uint32_t id)
{
	struct performer **slot = tfind(&id, &cast->performers, compare_leading_ids);

	return slot ? *slot : NULL;
}

struct performer *cast_add(struct cast *cast, const struct trace_thread *thread)
{
	struct performer *performer = must(calloc(1, sizeof(*performer)));

	performer->thread = *thread;
	performer->holds = 1;
	performer->household = hold_household(cast, thread);
	must(tsearch(performer, &cast->performers, compare_leading_ids));
	return performer;
}

struct performer *performer_hold(struct performer *performer)
{
	if (performer)
		performer->holds++;
	return performer;
}

void cast_release(struct cast *cast, struct performer *performer)
{
	if (!performer || --performer->holds)
		return;
	/* A damaged trace may use an id twice. */
	if (cast_find(cast, performer->thread.id) == performer)
		tdelete(performer, &cast->performers, compare_leading_ids);
	tape_free(&performer->tape, &cast->tape_room);
	free(performer);
}

void loop_release(struct loop *loop)
{
	if (loop && !--loop->holds)
		free(loop);
}

static void stray(struct performer *performer)
{
	loop_release(performer->loop);
	performer->loop = NULL;
	performer->strayed = true;
}

void cast_note_end(struct cast *cast, struct performer *performer)
{
	stray(performer);
	cast_release(cast, performer->lead);
	performer->lead = NULL;
	performer->ended = true;
}

static void note_time(struct cast *cast, const struct move *move, uint64_t took_ns)
{
	typeof(&cast->times[0]) time = &cast->times[move->kind % TIMED_KINDS];

	time->took_ns = time->kind == move->kind ? time->took_ns - time->took_ns / 8 + took_ns / 8 : took_ns;
	time->kind = move->kind;
}

uint64_t cast_took_ns(const struct cast *cast, const struct move *move)
{
	typeof(&cast->times[0]) time = &cast->times[move->kind % TIMED_KINDS];

	return time->kind == move->kind ? time->took_ns : 0;
}

/* A read, write or seek that fails is in no counter, so it can be no part of a loop. */
static void note_one(struct cast *cast, struct performer *performer, const struct trace_call *call,
		     uint64_t index)
{
	bool can_be_muted = sum_of_op(call->op) != ALWAYS_TOLD;
	struct loop *loop = performer->loop;
	struct move move;

	if (index >= call->count || (can_be_muted && call->result < 0))
		return;
	move = roles_learn(&performer->household->ahead, call, index);
	tape_add(&performer->tape, &move, &cast->tape_room);
	if (can_be_muted && index + 1 == call->count)
		note_time(cast, &move, call->took_ns / call->count);
	/* After a gap, its jump is only a guess. */
	if (loop && loop->moves[performer->at].kind != move.kind)
		stray(performer);
	else if (loop)
		performer->at = (performer->at + 1) % loop->length;
}

void cast_note_call(struct cast *cast, struct performer *performer, const struct trace_call *call)
{
	struct trace_call *first = &cast->first_of_two;
	uint64_t count = max_u64(call->count, first->count), skipped = count - min_u64(count, TAPE_MOVES);

	if (call->alternates) {
		*first = *call;
		return;
	}
	if (skipped)
		tape_break(&performer->tape, &cast->tape_room);
	if (skipped && performer->loop)
		stray(performer);
	for (uint64_t i = skipped; i < count; i++) {
		note_one(cast, performer, first, i);
		note_one(cast, performer, call, i);
	}
	first->count = 0;
}

static struct loop *find_loop(const struct tape *tape)
{
	uint64_t length = tape_find_period(tape, LEAST_REPEATED);
	struct loop *loop;

	if (!length)
		return NULL;
	loop = must(malloc(sizeof(*loop) + length * sizeof(struct move)));
	loop->holds = 1;
	loop->length = length;
	for (uint64_t i = 0; i < length; i++)
		loop->moves[i] = *tape_at(tape, tape->end - length + i);
	return loop;
}

static void note_lead(struct cast *cast, struct performer *performer, uint32_t id)
{
	struct performer *lead = performer_hold(cast_find(cast, id));

	cast_release(cast, performer->lead);
	performer->lead = lead;
	if (lead)
		performer->thread.lead_pid = lead->thread.pid;
}

struct loop *cast_note_gap(struct cast *cast, struct performer *performer, const struct trace_gap *gap,
			   uint32_t *at)
{
	uint64_t calls = ixstat_gap_calls(gap->sums);
	struct loop *loop = performer->loop;

	note_lead(cast, performer, gap->lead);
	roles_note_gap(&performer->household->ahead);
	performer->inferred += calls;
	if (!loop) {
		loop = find_loop(&performer->tape);
		performer->loop = loop;
		performer->at = 0;
	}
	tape_break(&performer->tape, &cast->tape_room);
	if (!loop || calls > IXSTAT_GAP_CALLS || !loop_explains(loop->moves, loop->length, performer->at, gap)) {
		stray(performer);
		return NULL;
	}
	*at = performer->at;
	performer->at = (performer->at + calls) % loop->length;
	loop->holds++;
	return loop;
}
