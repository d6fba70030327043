/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile's processes: their threads, their arguments and variables, and their parents. */
#ifndef IXSTAT_PROFILE_PROCESSES_H
#define IXSTAT_PROFILE_PROCESSES_H

#include "lib/map.h"
#include "profile/profile.h"

struct process_table {
	struct list *all;
	struct process many;	/* those that found no room, or whose beginning was lost */
	size_t limit;
	MAP(uint32_t, struct process *) latest;	/* by pid */
	struct map texts;	/* each key is a struct texts, so that it is kept once */
	size_t text_room;
};

void processes_init(struct process_table *processes, struct list *all, size_t limit, uint64_t max_bytes);

/* Never NULL. */
struct process *processes_begin(struct process_table *processes, const struct trace_thread *thread);
void processes_end(struct process *process, const struct trace_thread *thread, bool names_process);

/* Returns the latest process with this pid, or NULL. */
struct process *processes_find(const struct process_table *processes, uint32_t pid);

/* Returns @before, which may be NULL, with @more appended. Returns NULL if there is no room. */
const struct texts *processes_texts(struct process_table *processes, const struct texts *before,
				    const char *more, size_t size);

void processes_finish(struct process_table *processes);
void processes_free(struct process_table *processes);

#endif
