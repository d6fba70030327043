/* SPDX-License-Identifier: GPL-2.0-only */
/* The module speaks in numbers. These are the jobs, mounts and calls that they stand for. */
#ifndef IXSTAT_NAMES_H
#define IXSTAT_NAMES_H

#include "lib/map.h"
#include "model/row.h"

/* It keeps its name after it is unmounted. */
struct filesystem {
	uint64_t serial, fsid;
	const char *dev, *type;
	bool gone;		/* so its device number may be another's by now */
	bool sought;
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
 * Ends the search for those that were sought, after one more snapshot. What has gone in
 * between may have been mistaken for its successor, and loses its name unless that is certain.
 */
void names_confirm(struct names *names);

void names_fill(const struct names *names, struct label *label);

/* For intern_sweep(). */
void label_mark(const struct label *label);

/* Copies what is known of this row's cgroup and file system, and marks the texts. */
void names_carry(struct names *to, const struct names *from, const struct label *label);

/* Its number if it has none. Interned. */
const char *user_name(uint32_t uid);

static inline const char *user_of(const struct label *label)
{
	return label->user ?: user_name(label->uid);
}

void names_free(struct names *names);

#endif
