/* SPDX-License-Identifier: GPL-2.0-only */
/* The executable mappings of each process, as they were when a stack was taken. */
#ifndef IXSTAT_SPACE_H
#define IXSTAT_SPACE_H

#include "unwind/binary.h"

struct mapping {
	uint64_t start, end, offset;
	struct binary *binary;	/* NULL for code that is made at run time */
};

/* The names that a runtime has given to the code that it made; see perf_map.h. */
struct perf_map {
	struct ranges names;
	uint64_t bytes_read;
	uint64_t round;		/* in which it was last read */
	bool is_python;
};

struct space {
	uint32_t pid, parent;
	uint32_t inner_pid;	/* in its own pid namespace */
	uid_t uid;
	bool is_jvm;
	bool is_stuck;		/* a look into it has hung */
	struct buffer mappings;	/* sorted, and none overlaps */
	uint64_t round;		/* in which /proc was last asked for them */
	unsigned int asked_in_vain;
	struct perf_map perf_map;
	struct list postponed;	/* stacks that wait for its perf map */
};

/* These are new ones if need be. With a @parent, it starts with the mappings of that process. */
struct space *space_of(uint32_t pid);
struct space *space_begin(uint32_t pid, uint32_t parent);

/* Both may return NULL. */
struct space *space_find(uint32_t pid);
struct space *space_any(void);
void space_free(struct space *space);

/* It replaces whatever it overlaps. */
void space_map(struct space *space, const struct mapping *mapping);
const struct mapping *space_mapping(const struct space *space, uint64_t address);

/*
 * A look into a process waits for its mmap lock or its pages, and so for any mount that it is stuck
 * on. This runs @look apart, on a copy of @data, and copies that back. Returns false if it could not.
 */
bool space_look(struct space *space, void (*look)(void *), void *data, size_t size);

/* Adds those that the trace has not seen: from before it began, or made by mprotect(). */
void space_ask_proc(struct space *space);

struct roots space_roots(const struct space *space);

#endif
