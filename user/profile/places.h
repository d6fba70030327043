/* SPDX-License-Identifier: GPL-2.0-only */
/* The paths that a run has met, as a tree, so that a directory is renamed in one step. */
#ifndef IXSTAT_PLACES_H
#define IXSTAT_PLACES_H

#include <stdbool.h>

#include "lib/util.h"
#include "profile/room.h"

struct place {
	const char *name;	/* "" for the root directory */
	size_t length;
	struct place *parent;
	void *children;
	struct file *file;	/* the one that is here now */
	struct place *same_as;	/* where this path was seen to lead, through some symbolic link */
	bool real;		/* is known to be no symbolic link */
	char first_name[];
};

/* Most paths are in the directory of the one before. */
struct shortcut {
	struct place *place;
	uint64_t epoch;
	size_t length;
	char path[256];
};

struct places {
	uint64_t epoch;		/* rises whenever some path may lead elsewhere */
	struct shortcut typed, real;
	void *roots;
	struct list all;
	size_t limit;
	struct room *room;
};

/*
 * These make the place if need be, and return NULL if there is no room. A real path
 * is one that the kernel gave; a typed one may hold links, of which the last is not followed.
 */
struct place *places_real(struct places *places, const char *path);
struct place *places_typed(struct places *places, const char *path);

static inline struct place *place_followed(struct place *place)
{
	return place->same_as ?: place;
}

/* Whether @typed would be @real, if no ".." in it followed a link. */
bool place_reads_as(const struct place *typed, const struct place *real);

/* With all below it. What was at @to keeps its path, but can no longer be found. */
void places_move(struct places *places, struct place *from, struct place *to);
void places_exchange(struct places *places, struct place *a, struct place *b);

/* To be freed. */
char *place_path(const struct place *place);
void places_free(struct places *places);

#endif
