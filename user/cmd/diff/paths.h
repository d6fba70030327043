/* SPDX-License-Identifier: GPL-2.0-only */
/* The paths of two runs, and which of them are one but for a pid or a random name. */
#ifndef IXSTAT_DIFF_PATHS_H
#define IXSTAT_DIFF_PATHS_H

#include "lib/util.h"
#include "trace/event.h"

enum side { BEFORE, AFTER, NR_SIDES };

#define for_each_side(name)	for (enum side name = BEFORE; (name) < NR_SIDES; (name)++)

/* All zeros is an empty one. */
struct paths {
	void *roots;
	struct list all;
	void *id_pairs, *ids;
	void *samples[NR_SIDES];	/* of names that may be random, by directory and length */
	void *patterns;		/* names with their ids masked, where an id did change a name */
};

/* NULL for NULL. */
struct path *paths_add(struct paths *paths, enum side side, const struct trace_name *name);

/* Notes what a call that succeeded made, wrote or removed. */
void paths_note(enum side side, const struct trace_call *call, struct path *name, struct path *other);

/* Whether more than one thread has written to it at its position, so far. */
bool path_has_writers(const struct path *path, enum side side);

/*
 * Whether that is so in both runs, and they wrote as much. Then a write that lands
 * elsewhere had other writes before it.
 */
bool paths_are_contested(const struct path *before, const struct path *after);

/* These pids or tids belong to one place in the two trees. */
void paths_pair_ids(struct paths *paths, uint32_t before, uint32_t after);

/* Once both runs and all ids are in, and before any of the next. */
void paths_finish(struct paths *paths);

/* Two temporary names that have matched match no others from then on. */
bool paths_match(const struct paths *paths, struct path *before, struct path *after);

/* These are to be freed. A pattern has a * for what changes from run to run. */
char *paths_pattern(const struct paths *paths, const char *text);
char *path_text(const struct path *path);

void paths_free(struct paths *paths);

#endif
