/* SPDX-License-Identifier: GPL-2.0-only */
/* The paths of two runs, and which of them differ only by a pid or a random name. */
#ifndef IXSTAT_DIFF_PATHS_H
#define IXSTAT_DIFF_PATHS_H

#include "lib/map.h"
#include "lib/path_tree.h"
#include "trace/event.h"

enum side { BEFORE, AFTER, NR_SIDES };

#define for_each_side(name)	for (enum side name = BEFORE; (name) < NR_SIDES; (name)++)

/* A path that either run used. Each uint8_t has a bit for each side. */
struct diff_path {
	struct path path;
	struct diff_path *real;		/* what opening it led to */
	struct diff_path *partner;	/* the other run's temporary name that it has matched */
	uint64_t written[NR_SIDES];
	uint32_t last_writer[NR_SIDES];
	uint8_t seen, made, made_anew, removed, several_writers;
};

struct id_pair {
	uint32_t of[NR_SIDES];
};

struct name_shape {
	const void *directory;
	size_t length;
};

/* All zeros is an empty one. */
struct paths {
	struct path_tree tree;

	MAP(struct id_pair, bool) id_pairs;
	MAP(uint32_t, bool) ids;
	MAP(struct name_shape, struct diff_path *) samples[NR_SIDES];	/* names that may be random */
	MAP(const char *, bool) patterns;	/* names that held an id, with a * in its place */
};

/* Returns NULL if @name is NULL. */
struct diff_path *paths_add(struct paths *paths, enum side side, const struct trace_name *name);

/* Notes what a call that succeeded made, wrote or removed. */
void paths_note(enum side side, const struct trace_call *call, struct diff_path *name,
		struct diff_path *other);

/* Whether more than one thread has used write() on it so far. */
bool path_has_writers(const struct diff_path *path, enum side side);

/*
 * Whether it has several writers in both runs, and they wrote the same amount. If a write then
 * lands at another offset, the writers came in another order.
 */
bool paths_have_same_writers(const struct diff_path *before, const struct diff_path *after);

/* Notes that two pids or tids are at the same position in the two process trees. */
void paths_pair_ids(struct paths *paths, uint32_t before, uint32_t after);

/* Call this after both runs and all ids have been added, and before the functions below. */
void paths_finish(struct paths *paths);

/* Two temporary names that have matched match no others from then on. */
bool paths_match(const struct paths *paths, struct diff_path *before, struct diff_path *after);

/* Returns @text with a * for what changes from run to run. The caller frees it. */
char *paths_pattern(const struct paths *paths, const char *text);

void paths_free(struct paths *paths);

#endif
