/* SPDX-License-Identifier: GPL-2.0-only */
/* The paths that a run has used, with the file that each one names and where its links lead. */
#ifndef IXSTAT_PLACES_H
#define IXSTAT_PLACES_H

#include "lib/path_tree.h"
#include "profile/room.h"

struct place {
	struct path path;
	struct file *file;	/* the one that is here now */
	struct place *same_as;	/* where this path was seen to lead, through some symbolic link */
	bool real;		/* is known to be no symbolic link */
};

/* The directory of the last path that was looked up. The next one is usually in it too. */
struct last_directory {
	struct place *place;
	uint64_t epoch;
	size_t length;
	char path[256];
};

struct places {
	uint64_t epoch;		/* rises whenever some path may lead elsewhere */
	struct last_directory typed, real;
	struct path_tree tree;
	size_t limit;
	struct room *room;
};

/*
 * These add the place if it is new, and return NULL if there is no room. A real path is one
 * that the kernel gave. A typed one may hold links, and a link at its end is not followed.
 */
struct place *places_real(struct places *places, const char *path);
struct place *places_typed(struct places *places, const char *path);

static inline struct place *place_followed(struct place *place)
{
	return place->same_as ?: place;
}

/* Whether @typed would be @real, if no ".." in it followed a link. */
bool place_reads_as(const struct place *typed, const struct place *real);

#endif
