/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IXSTAT_PAIRS_H
#define IXSTAT_PAIRS_H

#include <err.h>
#include <stdbool.h>
#include <stddef.h>

/* Each program says what the two numbers mean to it. */
struct job {
	bool fixed;
	size_t count, size;
};

struct pair {
	const char *name;	/* NULL ends a table */
	void (*run)(const struct job *job);
	void (*prepare)(const struct job *job);	/* makes its input, if it needs any */
};

extern const struct pair file_pairs[], thread_pairs[];

#define require(condition) \
	do { if (!(condition)) err(1, "%s", #condition); } while (0)

#endif
