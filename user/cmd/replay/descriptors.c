// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/replay/planner.h"

/* These bound the search. Past them, a file may be opened once more than it was. */
#define MAX_CLOSED	32
#define MAX_SEARCHED	1024
#define MAX_ANCESTORS	64

/* A process's descriptors for one handle. */
struct descriptor {
	const struct plan_process *process;
	const struct plan_name *file;
	int64_t number;		/* or NO_NUMBER, if it is known only as a duplicate */
	struct handle *handle;
	struct descriptor *older;	/* of the same process and file */
	const struct step *opened;	/* NULL if it was inherited */
	struct step *last;	/* the last step that needs it */
	struct plan_call *close;	/* in that step, if it has been closed */
};

static struct number_key number_key(const struct descriptor *desc)
{
	return (struct number_key){ desc->process, desc->number };
}

static bool is_open(const struct descriptor *desc)
{
	return !desc->close && desc->number != NO_NUMBER;
}

static void forget_old(struct descriptor *desc)
{
	int closed = 0;

	for (int i = 0; desc->older && i < MAX_SEARCHED; i++) {
		if (!is_open(desc->older) && ++closed > MAX_CLOSED)
			desc->older = desc->older->older;
		else
			desc = desc->older;
	}
}

static void lose_number(struct descriptors *fds, struct descriptor *desc)
{
	map_remove(&fds->by_number, map_find(&fds->by_number, number_key(desc)));
	desc->number = NO_NUMBER;
}

/* If its number was in use, dup2() or an exec has closed that one. */
static struct descriptor *add(struct descriptors *fds, const struct descriptor *fields)
{
	struct descriptor *desc = plan_alloc(fds->plan, sizeof(*desc)), **slot;

	*desc = *fields;
	list_add(&fds->all, desc);
	slot = map_at(&fds->by_file, ((struct file_key){ desc->process, desc->file }));
	desc->older = *slot;
	*slot = desc;
	forget_old(desc);
	if (desc->number == NO_NUMBER)
		return desc;
	slot = map_at(&fds->by_number, number_key(desc));
	if (*slot)
		(*slot)->number = NO_NUMBER;
	*slot = desc;
	return desc;
}

struct handle *descriptors_open(struct descriptors *fds, struct step *step, const struct plan_name *file,
				int64_t number, int flags)
{
	struct handle *handle = plan_alloc(fds->plan, sizeof(*handle));
	const struct plan_thread *thread = step ? step->thread : fds->plan->launcher;

	handle->index = fds->plan->nr_handles++;
	handle->flags = flags;
	add(fds, &(struct descriptor){ thread->process, file->file, number, handle, .opened = step,
				       .last = step });
	return handle;
}

static bool allows(const struct handle *handle, const struct plan_call *call)
{
	int mode = handle->flags & O_ACCMODE;

	if (call->result < 0 || call->op == IXSTAT_OP_CLOSE || call->op == IXSTAT_OP_STAT)
		return true;
	if (takes_lock(call) && !(call->argument & IXSTAT_LOCK_FLOCK))
		return mode != (call->argument & IXSTAT_LOCK_EXCLUSIVE ? O_RDONLY : O_WRONLY);
	if (op_reads(call->op) || call->op == IXSTAT_OP_MMAP)
		return mode != O_WRONLY && !(handle->flags & O_PATH);
	if (op_writes(call->op) || call->op == IXSTAT_OP_TRUNCATE ||
	    call->variant == IXSTAT_VARIANT_ALLOCATE)
		return mode != O_RDONLY;
	return !(handle->flags & O_PATH);
}

static bool was_closed(const struct descriptor *desc, const struct step *then)
{
	return desc->close && desc->last->serial <= then->serial;
}

/* Scores how likely the call is to have used it, at the step @then. 0 means that it cannot have. */
static int likelihood(const struct descriptor *desc, const struct step *then, const struct plan_call *call)
{
	const struct handle *handle = desc->handle;
	bool open = desc->number != NO_NUMBER && !was_closed(desc, then);
	bool fits;

	if ((desc->opened && desc->opened->serial > then->serial) || !allows(handle, call))
		return 0;
	if (call->op == IXSTAT_OP_CLOSE)
		fits = open ? (uint64_t)desc->number == call->argument : !was_closed(desc, then);
	else
		fits = op_advances(call->op) && handle->position == call->argument;
	return 1 + 8 * (open && desc->number + 1 == call->opening) + 4 * fits + 2 * open +
	       (desc->opened && desc->opened->thread == then->thread);
}

static struct descriptor *likeliest(struct descriptors *fds, const struct plan_process *process,
				    const struct step *then, const struct plan_call *call)
{
	struct file_key key = { process, call->name->file };
	struct descriptor **slot = map_find(&fds->by_file, key), *desc = slot ? *slot : NULL;
	struct descriptor *best = NULL;
	int most = 0;

	for (int i = 0; desc && i < MAX_SEARCHED; i++, desc = desc->older) {
		int score = likelihood(desc, then, call);

		if (score > most) {
			most = score;
			best = desc;
		}
	}
	return best;
}

static void need(struct descriptors *fds, struct descriptor *desc, struct step *then)
{
	if (was_closed(desc, then)) {
		desc->close->keeps_handle = true;
		desc->close = NULL;
		lose_number(fds, desc);
	}
	if (!desc->last || desc->last->serial < then->serial)
		desc->last = then;
}

static struct descriptor *inherit(struct descriptors *fds, struct step *step, const struct plan_call *call)
{
	const struct plan_process *process = step->thread->process;
	const struct plan_process *launcher = fds->plan->launcher->process;
	struct descriptor *desc = NULL, copy = { .process = process };

	for (int i = 0; !desc && process->parent && i < MAX_ANCESTORS; i++, process = process->parent) {
		desc = likeliest(fds, process->parent, process->fork, call);
		if (desc && process->parent != launcher)
			need(fds, desc, process->fork);
	}
	desc = desc ?: likeliest(fds, launcher, step, call);
	if (!desc)
		return NULL;
	copy.file = desc->file;
	copy.handle = desc->handle;
	copy.number = desc->number;
	if (map_find(&fds->by_number, number_key(&copy)))
		copy.number = NO_NUMBER;
	return add(fds, &copy);
}

struct handle *descriptors_use(struct descriptors *fds, struct step *step, struct plan_call *call)
{
	struct descriptor *desc = likeliest(fds, step->thread->process, step, call);

	desc = desc ?: inherit(fds, step, call);
	if (!desc)
		return NULL;
	deps_after(fds->deps, desc->last);
	need(fds, desc, step);
	if (call->op != IXSTAT_OP_CLOSE || call->result < 0)
		return desc->handle;
	if (desc->number == NO_NUMBER || (uint64_t)desc->number == call->argument)
		desc->close = call;
	else
		call->keeps_handle = true;
	return desc->handle;
}

void descriptors_finish(struct descriptors *fds)
{
	struct descriptor *desc;

	list_for_each(desc, &fds->all)
		if (!desc->close && desc->number == NO_NUMBER && desc->last)
			plan_push(fds->plan, &desc->last->releases, desc->handle);
	map_free(&fds->by_file);
	map_free(&fds->by_number);
	free(fds->all.items);
}
