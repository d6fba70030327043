// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/replay/planner.h"

/* These bound the search. Past them, a fault is left out. */
#define MAX_SEARCHED	256
#define MAX_ANCESTORS	64

struct mapped {
	struct plan_mapping mapping;
	struct plan_call *mmap, *last_fault;
	uint64_t offset;
	uint32_t serial;	/* of its step */
	bool inherited;		/* a child touches it, so it must outlast the fork */
	struct mapped *older;	/* of the same process and file */
};

void mappings_add(struct mappings *mappings, const struct step *step, struct plan_call *call)
{
	struct file_key key = { step->thread->process, call->name->file };
	struct mapped *mapped = plan_alloc(mappings->plan, sizeof(*mapped));
	struct mapped **newest = map_at(&mappings->by_file, key);

	*mapped = (struct mapped){
		.mmap = call,
		.offset = call->argument + (step->count - 1) * call->stride,
		.serial = step->serial,
		.older = *newest,
	};
	*newest = mapped;
}

static struct mapped *find(struct mappings *mappings, const struct plan_process *process,
			   const struct step *then, const struct plan_call *fault)
{
	struct mapped **newest = map_find(&mappings->by_file, ((struct file_key){ process, fault->name->file }));
	struct mapped *mapped = newest ? *newest : NULL;

	for (int i = 0; mapped && i < MAX_SEARCHED; i++, mapped = mapped->older)
		if (mapped->serial <= then->serial &&
		    fault->argument - mapped->offset < (uint64_t)mapped->mmap->result &&
		    (!fault->result || (mapped->mmap->handle->flags & O_ACCMODE) == O_RDWR))
			return mapped;
	return NULL;
}

struct handle *mappings_touch(struct mappings *mappings, const struct step *step, struct plan_call *call)
{
	const struct plan_process *process = step->thread->process;
	struct mapped *mapped = find(mappings, process, step, call);

	for (int i = 0; !mapped && process->parent && i < MAX_ANCESTORS; i++, process = process->parent)
		mapped = find(mappings, process->parent, process->fork, call);
	if (!mapped)
		return NULL;
	if (!mapped->last_fault) {
		mapped->mapping.index = mappings->plan->nr_mappings++;
		mapped->mmap->mapping = &mapped->mapping;
		list_add(&mappings->touched, mapped);
	}
	mapped->last_fault = call;
	mapped->inherited |= process != step->thread->process;
	mapped->mapping.written |= call->result != 0;
	call->mapping = &mapped->mapping;
	return mapped->mmap->handle;
}

void mappings_finish(struct mappings *mappings)
{
	struct mapped *mapped;

	list_for_each(mapped, &mappings->touched)
		mapped->last_fault->unmaps = !mapped->inherited;
	map_free(&mappings->by_file);
	free(mappings->touched.items);
}
