// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "cmd/diff/order.h"
#include "lib/text.h"

/* Folded calls repeat with a period of one or two, by even steps, so this many fix the rest. */
#define TELLING_CALLS	4

/* A place in the two trees. */
struct couple {
	const struct part *of[NR_SIDES];	/* one may be NULL */
	bool unseen;	/* the missing one may have begun after its creator was let go */
};

/* Walks a thread's calls as if none were folded. A stretch is one act, or two that alternate. */
struct walk {
	const struct part *part;
	size_t index;
	uint64_t done;		/* in the stretch that starts there */
};

struct point {
	const struct couple *couple;
	struct act last, acts[NR_SIDES];	/* with a count of 0 if there is none */
	uint64_t ns[NR_SIDES];
	uint64_t agreed;
};

static unsigned int period(const struct walk *walk)
{
	return walk->part->acts[walk->index].alternates && walk->index + 1 < walk->part->length ? 2 : 1;
}

/* In this stretch. 0 at the thread's end. */
static uint64_t calls_left(const struct walk *walk)
{
	const struct act *act;

	if (!walk->part || walk->index == walk->part->length)
		return 0;
	act = &walk->part->acts[walk->index];
	return act->count + (period(walk) == 2 ? act[1].count : 0) - walk->done;
}

static struct act peek(const struct walk *walk, uint64_t ahead)
{
	uint64_t number = walk->done + ahead, round = number / period(walk);
	struct act act = walk->part->acts[walk->index + number % period(walk)];

	act.blurred &= round > 0;
	act.argument += round * act.step;
	act.first_ns += (act.last_ns - act.first_ns) / act.count * round;
	return act;
}

static void advance(struct walk *walk, uint64_t calls)
{
	walk->done += calls;
	if (!calls_left(walk)) {
		walk->index += period(walk);
		walk->done = 0;
	}
}

static bool acts_resemble(const struct paths *paths, const struct act *a, const struct act *b)
{
	return a->op == b->op && a->result == b->result && paths_match(paths, a->name, b->name) &&
	       paths_match(paths, a->other, b->other);
}

/* They are alike but for where they landed, which other threads decided. */
static bool have_raced(const struct paths *paths, const struct act *a, const struct act *b)
{
	return a->op == IXSTAT_OP_WRITE && a->argument != b->argument && !a->blurred && !b->blurred &&
	       paths_have_same_writers(a->name, b->name) && acts_resemble(paths, a, b);
}

static bool acts_match(const struct transcript *transcripts, struct act a, struct act b)
{
	if (a.argument != b.argument && (a.op != IXSTAT_OP_WRITE || transcripts->exact))
		return false;
	return acts_resemble(transcripts->paths, &a, &b) && !have_raced(transcripts->paths, &a, &b);
}

static uint64_t count_matching(const struct transcript *transcripts, const struct walk *walks)
{
	uint64_t calls = min_u64(calls_left(&walks[BEFORE]), calls_left(&walks[AFTER]));

	for (uint64_t i = 0; i < min_u64(calls, TELLING_CALLS); i++)
		if (!acts_match(transcripts, peek(&walks[BEFORE], i), peek(&walks[AFTER], i)))
			return i;
	return calls;
}

/* Goes as far as they agree. */
static struct point walk_together(const struct transcript *transcripts, const struct couple *couple)
{
	struct walk walks[] = { { .part = couple->of[BEFORE] }, { .part = couple->of[AFTER] } };
	struct point point = { .couple = couple };
	uint64_t calls;

	while ((calls = count_matching(transcripts, walks))) {
		point.last = peek(&walks[BEFORE], calls - 1);
		point.agreed += calls;
		for_each_side(side)
			advance(&walks[side], calls);
	}
	for_each_side(side) {
		if (calls_left(&walks[side])) {
			point.acts[side] = peek(&walks[side], 0);
			point.ns[side] = point.acts[side].first_ns - transcripts[side].began_ns;
		} else if (couple->of[side]) {
			point.ns[side] = couple->of[side]->ended_ns - transcripts[side].began_ns;
		}
	}
	return point;
}

/* Whether the trace can be believed about what came next on this side. */
static bool is_certain(const struct transcript *transcript, const struct point *point)
{
	const struct part *part = point->couple->of[transcript->side];
	const struct act *act = &point->acts[transcript->side];

	if (act->count)
		return act->last_ns <= transcript->whole_ns;
	if (part)
		return part->exited && part->ended_ns <= transcript->whole_ns;
	return !point->couple->unseen && transcript->whole_ns == UINT64_MAX;
}

/* A cause comes before its effects in both runs, so either clock will do. */
static bool is_earlier(const struct point *a, const struct point *b)
{
	uint64_t a_ns = 0, b_ns = 0;

	for_each_side(side) {
		if (a->couple->of[side] && b->couple->of[side]) {
			a_ns += a->ns[side];
			b_ns += b->ns[side];
		}
	}
	return a_ns < b_ns;
}

static const struct part *child_of(const struct part *part, int brood, size_t index)
{
	return part && index < part->children[brood].length ? part->children[brood].items[index] : NULL;
}

static void add_children(struct list *couples, const struct couple *parents, int brood)
{
	for (size_t i = 0;; i++) {
		struct couple couple = { .unseen = parents->unseen };

		for_each_side(side) {
			couple.of[side] = child_of(parents->of[side], brood, i);
			if (!couple.of[side] && parents->of[side] && !parents->of[side]->exited)
				couple.unseen = true;
		}
		if (!couple.of[BEFORE] && !couple.of[AFTER])
			return;
		list_add(couples, memdup(&couple, sizeof(couple)));
	}
}

static uint32_t id_of(const struct part *part, bool of_parent)
{
	if (!part)
		return 0;
	return of_parent ? part->ppid : part->tid;
}

static struct list match_threads(const struct transcript *transcripts)
{
	const struct couple tops = { .of = { &transcripts[BEFORE].top, &transcripts[AFTER].top } }, *couple;
	struct list couples = {};

	for (int brood = 0; brood < NR_BROODS; brood++)
		add_children(&couples, &tops, brood);
	list_for_each(couple, &couples) {
		for (int brood = 0; brood < NR_BROODS; brood++)
			add_children(&couples, couple, brood);
		for (int parent = 0; parent <= 1; parent++)
			paths_pair_ids(transcripts->paths, id_of(couple->of[BEFORE], parent),
				       id_of(couple->of[AFTER], parent));
	}
	return couples;
}

static char *place_of(const struct part *part)
{
	struct list line = {};
	char *place, *end;

	for (; part->creator; part = part->creator)
		list_add(&line, (void *)part);
	place = must(calloc(line.length + 1, NUMBER_SIZE));
	for (end = place; line.length;) {
		part = line.items[--line.length];
		end += sprintf(end, "%s%s%zu", end == place ? "" : ".",
			       part->brood == BROOD_THREADS ? "t" : "", part->ordinal);
	}
	free(line.items);
	return place;
}

static struct deed deed_of(const struct act *act)
{
	return (struct deed){
		.present = act->count,
		.op = act->op,
		.name = act->name ? path_text(&act->name->path) : NULL,
		.other = act->other ? path_text(&act->other->path) : NULL,
		.argument = act->argument,
		.result = act->result,
	};
}

static void describe(struct divergence *divergence, const struct paths *paths, const struct point *point)
{
	divergence->raced = have_raced(paths, &point->acts[BEFORE], &point->acts[AFTER]);
	divergence->place = place_of(point->couple->of[BEFORE] ?: point->couple->of[AFTER]);
	divergence->agreed = point->agreed;
	divergence->last = deed_of(&point->last);
	for_each_side(side) {
		const struct part *part = point->couple->of[side];

		if (!part)
			continue;
		divergence->of[side].exists = true;
		divergence->of[side].pid = part->pid;
		divergence->of[side].tid = part->tid;
		memcpy(divergence->of[side].comm, part->comm, COMM_SIZE);
		divergence->of[side].ns = point->ns[side];
		divergence->of[side].deed = deed_of(&point->acts[side]);
	}
}

struct order order_compare(const struct transcript *transcripts)
{
	struct list couples = match_threads(transcripts);
	struct order order = { .threads = couples.length };
	const struct couple *couple;
	struct point first = {};

	paths_finish(transcripts->paths);
	list_for_each(couple, &couples) {
		struct point point = walk_together(transcripts, couple);

		order.calls += point.agreed;
		if (!point.acts[BEFORE].count && !point.acts[AFTER].count)
			continue;
		if (!is_certain(&transcripts[BEFORE], &point) || !is_certain(&transcripts[AFTER], &point))
			order.unsure++;
		else if (!order.differing++ || is_earlier(&point, &first))
			first = point;
	}
	if (first.couple)
		describe(&order.first, transcripts->paths, &first);
	list_free(&couples);
	return order;
}

static void deed_free(struct deed *deed)
{
	free(deed->name);
	free(deed->other);
}

void divergence_free(struct divergence *divergence)
{
	free(divergence->place);
	deed_free(&divergence->last);
	for_each_side(side)
		deed_free(&divergence->of[side].deed);
}
