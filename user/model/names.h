/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the jobs, mounts and system calls that the module's numbers stand for. */
#ifndef IXSTAT_NAMES_H
#define IXSTAT_NAMES_H

#include "lib/map.h"
#include "model/row.h"

/* A file system keeps its name here after it is unmounted. */
struct filesystem {
	uint64_t serial, fsid;
	const char *dev, *type;
	bool gone;		/* unmounted, so another may have its device number now */
	bool searched;
	unsigned int unnamed_rows;	/* that have come since a search failed */
	bool certain;		/* it was found by its serial, and not by its device number */
	const char *mount;	/* NULL if it was not found */
	const char *source;	/* likewise; such as server:/export */
	uint64_t mntns;		/* 0 if it was found in our own namespace */
	struct list layers;	/* the file systems below an overlay */
};

struct cgroup {
	const char *path, *job;
};

struct names {
	struct list pending;	/* file systems whose search for a mount has not ended */

	MAP(uint64_t, struct cgroup) cgroups;		/* by id */
	MAP(uint64_t, struct filesystem) filesystems;	/* by serial */
	MAP(uint64_t, struct filesystem *) origins;	/* the latest mounting of each fsid */
	unsigned int renamings;	/* rises whenever a mount's name may have changed */
};

/* Takes note of a row as it arrives. */
void names_learn(struct names *names, const struct label *label);

/*
 * Call it one snapshot after a search for mounts. A file system that was unmounted in between may
 * have been mistaken for the next user of its device number, so it loses its name, unless it was
 * found by its serial.
 */
void names_confirm(struct names *names);

void names_fill(const struct names *names, struct label *label);

/* For intern_sweep(). */
void label_mark(const struct label *label);

/* Copies what is known of this row's cgroup and file system, and marks the texts. */
void names_copy(struct names *to, const struct names *from, const struct label *label);

/* Returns the uid as text if the user has no name. The result is interned. */
const char *user_name(uint32_t uid);

static inline const char *user_of(const struct label *label)
{
	return label->user ?: user_name(label->uid);
}

void names_free(struct names *names);

#endif
