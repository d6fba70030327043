// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <search.h>

#include "cmd/replay/holds.h"

/* These bound the search. Past them, a file may be opened once more than it was. */
#define MAX_CLOSED	32
#define MAX_SEARCHED	1024
#define MAX_ANCESTORS	64

/* A process's descriptors for one handle. */
struct hold {
	const struct crew *crew;
	const struct name *file;
	int64_t number;		/* or NO_NUMBER, if it is known only as a duplicate */
	struct handle *handle;
	struct hold *older;	/* of the same process and file */
	const struct step *opened;	/* NULL if it was inherited */
	struct step *last;	/* to need it */
	struct act *close;	/* in that step, if it has been closed */
};

static int compare_files(const void *left, const void *right)
{
	const struct hold *a = left, *b = right;

	return compare_numbers((uintptr_t)a->crew, (uintptr_t)b->crew) ?:
	       compare_numbers((uintptr_t)a->file, (uintptr_t)b->file);
}

static int compare_descriptors(const void *left, const void *right)
{
	const struct hold *a = left, *b = right;

	return compare_numbers((uintptr_t)a->crew, (uintptr_t)b->crew) ?:
	       compare_numbers(a->number, b->number);
}

static bool is_open(const struct hold *hold)
{
	return !hold->close && hold->number != NO_NUMBER;
}

static void forget_old(struct hold *hold)
{
	int closed = 0;

	for (int i = 0; hold->older && i < MAX_SEARCHED; i++) {
		if (!is_open(hold->older) && ++closed > MAX_CLOSED)
			hold->older = hold->older->older;
		else
			hold = hold->older;
	}
}

static void lose_number(struct holds *holds, struct hold *hold)
{
	if (hold->number != NO_NUMBER)
		tdelete(hold, &holds->by_number, compare_descriptors);
	hold->number = NO_NUMBER;
}

/* If its number was in use, dup2() or an exec has closed that one. */
static struct hold *add(struct holds *holds, const struct hold *fields)
{
	struct hold *hold = plan_alloc(holds->plan, sizeof(*hold)), **slot;

	*hold = *fields;
	list_add(&holds->all, hold);
	slot = must(tsearch(hold, &holds->by_file, compare_files));
	hold->older = *slot == hold ? NULL : *slot;
	*slot = hold;
	forget_old(hold);
	if (hold->number == NO_NUMBER)
		return hold;
	slot = must(tsearch(hold, &holds->by_number, compare_descriptors));
	if (*slot != hold)
		(*slot)->number = NO_NUMBER;
	*slot = hold;
	return hold;
}

struct handle *holds_open(struct holds *holds, struct step *step, const struct name *file,
			  int64_t number, int flags)
{
	struct handle *handle = plan_alloc(holds->plan, sizeof(*handle));
	const struct worker *worker = step ? step->worker : holds->plan->launcher;

	handle->index = holds->plan->nr_handles++;
	handle->flags = flags;
	add(holds, &(struct hold){ worker->crew, file->file, number, handle, .opened = step,
				   .last = step });
	return handle;
}

static bool allows(const struct handle *handle, const struct act *act)
{
	int mode = handle->flags & O_ACCMODE;

	if (act->result < 0 || act->op == IXSTAT_OP_CLOSE || act->op == IXSTAT_OP_STAT)
		return true;
	if (op_reads(act->op) || act->op == IXSTAT_OP_MMAP)
		return mode != O_WRONLY && !(handle->flags & O_PATH);
	if (op_writes(act->op) || act->op == IXSTAT_OP_TRUNCATE ||
	    act->variant == IXSTAT_VARIANT_ALLOCATE)
		return mode != O_RDONLY;
	return !(handle->flags & O_PATH);
}

static bool was_closed(const struct hold *hold, const struct step *then)
{
	return hold->close && hold->last->serial <= then->serial;
}

/* How likely it is to be the one, as things stood @then. 0 if it cannot be. */
static int likelihood(const struct hold *hold, const struct step *then, const struct act *act)
{
	const struct handle *handle = hold->handle;
	bool open = hold->number != NO_NUMBER && !was_closed(hold, then);
	bool fits;

	if ((hold->opened && hold->opened->serial > then->serial) || !allows(handle, act))
		return 0;
	if (act->op == IXSTAT_OP_CLOSE)
		fits = open ? (uint64_t)hold->number == act->argument : !was_closed(hold, then);
	else
		fits = op_advances(act->op) && handle->position == act->argument;
	return 1 + 4 * fits + 2 * open + (hold->opened && hold->opened->worker == then->worker);
}

static struct hold *likeliest(struct holds *holds, const struct crew *crew, const struct step *then,
			      const struct act *act)
{
	struct hold key = { .crew = crew, .file = act->name->file }, *best = NULL;
	struct hold **slot = tfind(&key, &holds->by_file, compare_files), *hold = slot ? *slot : NULL;
	int most = 0;

	for (int i = 0; hold && i < MAX_SEARCHED; i++, hold = hold->older) {
		int score = likelihood(hold, then, act);

		if (score > most) {
			most = score;
			best = hold;
		}
	}
	return best;
}

static void need(struct holds *holds, struct hold *hold, struct step *then)
{
	if (was_closed(hold, then)) {
		hold->close->keeps_handle = true;
		hold->close = NULL;
		lose_number(holds, hold);
	}
	if (!hold->last || hold->last->serial < then->serial)
		hold->last = then;
}

static struct hold *inherit(struct holds *holds, struct step *step, const struct act *act)
{
	const struct crew *crew = step->worker->crew, *launcher = holds->plan->launcher->crew;
	struct hold *hold = NULL, copy = { .crew = crew };

	for (int i = 0; !hold && crew->parent && i < MAX_ANCESTORS; i++, crew = crew->parent) {
		hold = likeliest(holds, crew->parent, crew->fork, act);
		if (hold && crew->parent != launcher)
			need(holds, hold, crew->fork);
	}
	hold = hold ?: likeliest(holds, launcher, step, act);
	if (!hold)
		return NULL;
	copy.file = hold->file;
	copy.handle = hold->handle;
	copy.number = hold->number;
	if (tfind(&copy, &holds->by_number, compare_descriptors))
		copy.number = NO_NUMBER;
	return add(holds, &copy);
}

struct handle *holds_use(struct holds *holds, struct step *step, struct act *act)
{
	struct hold *hold = likeliest(holds, step->worker->crew, step, act) ?: inherit(holds, step, act);

	if (!hold)
		return NULL;
	need(holds, hold, step);
	if (act->op != IXSTAT_OP_CLOSE || act->result < 0)
		return hold->handle;
	if (hold->number == NO_NUMBER || (uint64_t)hold->number == act->argument)
		hold->close = act;
	else
		act->keeps_handle = true;
	return hold->handle;
}

void holds_finish(struct holds *holds)
{
	struct hold *hold;

	list_for_each(hold, &holds->all)
		if (!hold->close && hold->number == NO_NUMBER && hold->last)
			plan_push(holds->plan, &hold->last->releases, hold->handle);
	tdestroy(holds->by_file, keep);
	tdestroy(holds->by_number, keep);
	free(holds->all.items);
}
