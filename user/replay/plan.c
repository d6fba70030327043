// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "replay/plan.h"

#define obstack_chunk_alloc	malloc
#define obstack_chunk_free	free

#define CHUNK		(1 << 20)
/* Search trees and lists take about as much again. */
#define SHARE_OF_MEMORY	4

void plan_init(struct plan *plan, bool chroots)
{
	*plan = (struct plan){
		.chroots = chroots,
		.memory_left = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / SHARE_OF_MEMORY,
	};
	obstack_begin(&plan->memory, CHUNK);
}

void plan_free(struct plan *plan)
{
	free(plan->steps.items);
	free(plan->inputs.items);
	free(plan->inherited.items);
	obstack_free(&plan->memory, NULL);
}

void *plan_alloc(struct plan *plan, size_t size)
{
	if (size > plan->memory_left)
		errx(EXIT_FAILURE, "the plan of this run needs over 1/%d of this machine's memory",
		     SHARE_OF_MEMORY);
	plan->memory_left -= size;
	return memset(obstack_alloc(&plan->memory, size), 0, size);
}

char *plan_text(struct plan *plan, const char *text, size_t length)
{
	return memcpy(plan_alloc(plan, length + 1), text, length);
}

void plan_push(struct plan *plan, struct link **list, void *item)
{
	struct link *link = plan_alloc(plan, sizeof(*link));

	*link = (struct link){ item, *list };
	*list = link;
}
