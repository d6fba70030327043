/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes the system calls that a plan_call stands for. */
#ifndef IXSTAT_REPLAY_CALLS_H
#define IXSTAT_REPLAY_CALLS_H

#include "cmd/replay/plan.h"

struct mapping {
	const struct handle *handle;	/* NULL if there is none */
	char *address;
	size_t length;
};

/* What one thread needs to make its calls. */
struct caller {
	int root;
	int *fds;		/* its process's, by handle; 0 if closed */
	uint64_t *positions;	/* by handle, and shared as the kernel's are */
	const void *data;	/* to write */
	void *buffer;
	size_t buffer_size;
	const struct inode *base;
	int base_fd;
	struct mapping mapping;	/* its last mmap */

	uint64_t took_ns;	/* in the last call */
};

/* The cost of reading the clock and entering the kernel, which a trace's times leave out. */
uint64_t calls_overhead_ns(void);

size_t calls_buffer_size(uint64_t largest_read);

/* Opens a handle whose open the recording lacks. Returns 0, or a negative errno. */
int calls_open_inherited(struct caller *caller, const struct handle *handle);

/* Closes a handle in a way that a trace does not see. */
void calls_release(struct caller *caller, const struct handle *handle);

/* Drops what a thread keeps from one call to the next. */
void calls_drop_cached(struct caller *caller);

/* Each does round @n of a step, and returns what the call did, or a negative errno. */
int64_t calls_perform(struct caller *caller, const struct step *step, const struct plan_call *call,
		      uint64_t n);
int64_t calls_copy(struct caller *caller, const struct step *step, uint64_t n);

bool calls_agree(const struct plan_call *call, int64_t result);

/* Fills memory with bytes that no file system can compress. */
void fill_with_noise(void *memory, size_t size, uint64_t *seed);

#endif
