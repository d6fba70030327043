// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/replay/order.h"

#define SEATS_SEARCHED	8
/* Up to this many, workers need not wait for strangers to end. */
#define FEW_WORKERS	64

static void wait_for(struct order *order, struct step *earlier)
{
	struct step *step = order->step;
	const struct step **known;

	if (!earlier || earlier->worker == step->worker)
		return;
	known = &step->worker->known[earlier->worker->index % NR_KNOWN];
	if (*known && (*known)->worker == earlier->worker && (*known)->serial >= earlier->serial)
		return;
	*known = earlier;
	earlier->awaited = true;
	plan_push(order->plan, &step->waits, earlier);
}

static void sit(struct order *order, struct turn *turn, struct seat *seat)
{
	if (!seat->step) {
		seat->next = turn->sharers;
		turn->sharers = seat;
	}
	seat->step = order->step;
	wait_for(order, turn->taker);
}

void order_share(struct order *order, struct turn *turn)
{
	struct seat *seat = turn->sharers;

	for (int i = 0; seat && seat->step->worker != order->step->worker; i++)
		seat = i < SEATS_SEARCHED ? seat->next : NULL;
	sit(order, turn, seat ?: plan_alloc(order->plan, sizeof(*seat)));
}

void order_take(struct order *order, struct turn *turn)
{
	for (struct seat *seat = turn->sharers; seat; seat = seat->next) {
		wait_for(order, seat->step);
		seat->step = NULL;
	}
	wait_for(order, turn->taker);
	*turn = (struct turn){ .taker = order->step };
}

/* So that a fast replay never has many more workers at once than the run had. */
static void wait_for_room(struct order *order)
{
	size_t room = max_u64(order->plan->most_workers, FEW_WORKERS);

	if (order->spawned >= room)
		wait_for(order, order->ends.items[order->spawned - room]);
	order->spawned++;
}

/* A trace lacks wait() and its like, so a creator is taken to have seen each child's end. */
void order_begin(struct order *order, struct step *step)
{
	struct worker *worker = step->worker;
	struct crew *crew = worker->crew;
	struct step *end;

	order->step = step;
	link_for_each(end, worker->ended_children)
		wait_for(order, end);
	worker->ended_children = NULL;

	if (step == crew->exit || (step->kind == STEP_SPAWN && step->child->crew != crew))
		order_take(order, &crew->turn);
	else
		sit(order, &crew->turn, &worker->seat);

	if (step->kind == STEP_SPAWN)
		wait_for_room(order);
	if (step->kind == STEP_END)
		list_add(&order->ends, step);
	if (step->kind == STEP_END && worker->creator != order->plan->launcher)
		plan_push(order->plan, &worker->creator->ended_children, step);
}

void order_free(struct order *order)
{
	free(order->ends.items);
}
