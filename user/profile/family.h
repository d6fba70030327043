/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile's processes: which one each thread is of, what it runs, and who started it. */
#ifndef IXSTAT_FAMILY_H
#define IXSTAT_FAMILY_H

#include "profile/profile.h"

struct family {
	struct list *processes;
	struct process many;	/* those that found no room, or whose beginning was lost */
	size_t limit;
	void *latest;		/* by pid */
	void *texts;		/* each kept once */
	size_t text_room;
};

void family_init(struct family *family, struct list *processes, size_t limit, uint64_t max_bytes);

/* Never NULL. */
struct process *family_begin(struct family *family, const struct trace_thread *thread);
void family_end(struct process *process, const struct trace_thread *thread, bool names_process);

/* The latest to have it, or NULL. */
struct process *family_find(const struct family *family, uint32_t pid);

/* @before, which may be NULL, and then more. Returns NULL if there is no room. */
const struct texts *family_texts(struct family *family, const struct texts *before,
				 const char *more, size_t size);

void family_finish(struct family *family);
void family_free(struct family *family);

#endif
