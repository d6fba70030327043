// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>

#include "cmd/run/steering.h"
#include "trace/shape.h"

/* How many moves must have repeated before a thread is muted. It doubles with each false start. */
#define FIRST_PATIENCE	128
#define FALSE_START	4	/* it strayed within this many times its patience */

/* A gap costs about as much as this many calls that are told. */
#define CALLS_PER_GAP	4

struct round {
	struct cast *cast;
	const struct tracer *tracer;
	struct list performers;	/* those that have not ended */
	struct list looping;	/* those of them that are traced, and in a loop worth muting */
};

static void collect(const void *node, VISIT visit, void *performers)
{
	struct performer *performer = *(struct performer *const *)node;

	if ((visit == postorder || visit == leaf) && !performer->ended)
		list_add(performers, performer);
}

static uint64_t patience_of(const struct performer *performer)
{
	return performer->steering.patience ?: FIRST_PATIENCE;
}

static bool is_looping(const struct performer *performer)
{
	return performer->tape.period && performer->steering.signature;
}

/* The same wherever the loop is entered. 0 if muting it would save nothing. */
static uint64_t signature_of(const struct tape *tape)
{
	uint64_t signature = 0, calls = 0, gaps = 0;

	for (uint64_t at = tape->end - tape->period; at < tape->end; at++) {
		const struct move *move = tape_at(tape, at), *before = tape_at(tape, at - 1);
		bool unseen = sum_of_op(move->op) != ALWAYS_TOLD;

		signature += hash_mix(hash_mix(before->kind, move->kind), move->jump);
		calls += unseen;
		gaps += unseen && sum_of_op(before->op) == ALWAYS_TOLD;
	}
	return calls && calls >= CALLS_PER_GAP * gaps ? signature : 0;
}

/* Each look takes as long as the tape, so they get rarer as that grows. */
static void look_for_loop(struct performer *performer)
{
	struct tape *tape = &performer->tape;

	if (tape->period || tape->end < performer->steering.next_look)
		return;
	performer->steering.next_look = tape->end + min_u64(tape->end - tape->unbroken, tape->capacity) / 8 + 1;
	tape->period = tape_find_period(tape, patience_of(performer));
	performer->steering.signature = signature_of(tape);
}

static void mute(const struct round *round, struct performer *performer, struct performer *lead)
{
	if (!tracer_mute(round->tracer, performer->thread.tid, lead->thread.id))
		return;
	performer->steering.lead = lead->thread.id;
	performer->steering.inferred_before = performer->inferred;
	performer->strayed = false;
}

static void unmute(const struct round *round, struct performer *performer)
{
	uint64_t patience = patience_of(performer);

	tracer_mute(round->tracer, performer->thread.tid, 0);
	performer->steering.lead = 0;
	if (performer->inferred - performer->steering.inferred_before < FALSE_START * patience)
		performer->steering.patience = min_u64(2 * patience, TAPE_MOVES);
}

/* A lead that has ended or left the loop stands for nobody. */
static void check_muted(const struct round *round, struct performer *performer)
{
	struct performer *lead = cast_find(round->cast, performer->steering.lead);

	if (performer->strayed || !lead || lead->ended || !is_looping(lead))
		unmute(round, performer);
	else
		lead->steering.leads = true;
}

/* In each group, one that leads already comes first. */
static int compare_looping(const void *left, const void *right)
{
	const struct performer *a = *(struct performer *const *)left, *b = *(struct performer *const *)right;

	return compare_numbers(a->steering.signature, b->steering.signature) ?:
	       compare_numbers(b->steering.leads, a->steering.leads) ?:
	       compare_numbers(a->thread.id, b->thread.id);
}

static void form_groups(struct round *round)
{
	struct performer *performer, *lead = NULL;

	list_sort(&round->looping, compare_looping);
	list_for_each(performer, &round->looping) {
		if (!lead || lead->steering.signature != performer->steering.signature)
			lead = performer;
		else if (!performer->steering.leads)
			mute(round, performer, lead);
	}
}

void steer(struct cast *cast, const struct tracer *tracer)
{
	struct round round = { .cast = cast, .tracer = tracer };
	struct performer *performer;

	twalk_r(cast->performers, collect, &round.performers);
	list_for_each(performer, &round.performers)
		performer->steering.leads = false;
	list_for_each(performer, &round.performers)
		if (performer->steering.lead)
			check_muted(&round, performer);
	list_for_each(performer, &round.performers) {
		if (performer->steering.lead)
			continue;
		look_for_loop(performer);
		if (is_looping(performer))
			list_add(&round.looping, performer);
	}
	form_groups(&round);
	free(round.performers.items);
	free(round.looping.items);
}
