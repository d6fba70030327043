/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile's files and their uses: making, merging and finding them again, within a cap. */
#ifndef IXSTAT_FILES_H
#define IXSTAT_FILES_H

#include "lib/index.h"
#include "lib/map.h"
#include "profile/profile.h"
#include "profile/room.h"

/*
 * A file's struct is reused after a merge, so a cached pointer could go stale. Caches keep a
 * handle instead: the file's slot in the low bits, and a number that never repeats above them.
 */
#define HANDLE_SLOT	(2ULL * PROFILE_USES_LIMIT - 1)
#define HANDLE_STEP	(HANDLE_SLOT + 1)

struct files {
	struct profile *profile;
	struct list slots, spare;
	uint64_t last_handle;
	struct room room;
	bool folding;	/* once set it stays set, or a file could be in two rows */
	struct file *other, *nameless;
	MAP(uint64_t, struct volume) volumes;	/* by dev */
	struct index folded, uses;
};

void files_init(struct files *files, struct profile *profile, uint64_t max_uses, uint64_t max_bytes);
struct volume *files_volume(struct files *files, uint64_t dev, const char *fstype);
struct volume *files_volume_of(struct files *files, const struct trace_name *name);

/* Returns NULL if there is no room. */
struct file *files_add(struct files *files, const struct trace_name *name);

/* For a name with no row of its own: returns that of the nearest directory with room, or (other). */
struct file *files_fold(struct files *files, const struct trace_name *name);

/* Invalidates every cached handle of the file. */
void files_renew_handle(struct files *files, struct file *file);

/* @from must be in no index. */
void files_merge(struct files *files, struct file *into, struct file *from);

/* If there is no room for this pair, the use is that of @many. */
struct use *files_use(struct files *files, struct file *file, struct process *process,
		      struct process *many);

/* Call it once every file has its path. */
void files_finish(struct files *files);
void files_free(struct files *files);

#endif
