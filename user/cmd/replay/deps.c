// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/replay/planner.h"

#define USES_SEARCHED	8
/* Up to this many threads, a new one need not wait for an unrelated one to end. */
#define FEW_THREADS	64

void deps_after(struct deps *deps, struct step *earlier)
{
	struct step *step = deps->step;
	const struct step **known;

	if (!earlier || earlier->thread == step->thread)
		return;
	known = &step->thread->known[earlier->thread->index % NR_KNOWN];
	if (*known && (*known)->thread == earlier->thread && (*known)->serial >= earlier->serial)
		return;
	*known = earlier;
	earlier->awaited = true;
	plan_push(deps->plan, &step->waits, earlier);
}

static void add_use(struct deps *deps, struct last_users *users, struct shared_use *use)
{
	if (!use->step) {
		use->next = users->shared;
		users->shared = use;
	}
	use->step = deps->step;
}

void deps_unordered(struct deps *deps, struct last_users *users)
{
	struct shared_use *use = users->shared;

	for (int i = 0; use && use->step->thread != deps->step->thread; i++)
		use = i < USES_SEARCHED ? use->next : NULL;
	add_use(deps, users, use ?: plan_alloc(deps->plan, sizeof(*use)));
}

void deps_shared(struct deps *deps, struct last_users *users)
{
	deps_unordered(deps, users);
	deps_after(deps, users->exclusive);
}

void deps_exclusive(struct deps *deps, struct last_users *users)
{
	for (struct shared_use *use = users->shared; use; use = use->next) {
		deps_after(deps, use->step);
		use->step = NULL;
	}
	deps_after(deps, users->exclusive);
	*users = (struct last_users){ .exclusive = deps->step };
}

/* This keeps a fast replay from having many more threads at once than the run had. */
static void wait_for_room(struct deps *deps)
{
	size_t room = max_u64(deps->plan->most_threads, FEW_THREADS);

	if (deps->spawned >= room)
		deps_after(deps, deps->ends.items[deps->spawned - room]);
	deps->spawned++;
}

/* A trace lacks wait() and its like, so a creator is taken to have seen each child's end. */
void deps_begin(struct deps *deps, struct step *step)
{
	struct plan_thread *thread = step->thread;
	struct plan_process *process = thread->process;
	struct step *end;

	deps->step = step;
	chain_for_each(end, thread->ended_children)
		deps_after(deps, end);
	thread->ended_children = NULL;

	if (step == process->exit || (step->kind == STEP_SPAWN && step->child->process != process)) {
		deps_exclusive(deps, &process->users);
	} else {
		add_use(deps, &process->users, &thread->use);
		deps_after(deps, process->users.exclusive);
	}

	if (step->kind == STEP_SPAWN)
		wait_for_room(deps);
	if (step->kind == STEP_END)
		list_add(&deps->ends, step);
	if (step->kind == STEP_END && thread->creator != deps->plan->launcher)
		plan_push(deps->plan, &thread->creator->ended_children, step);
}
