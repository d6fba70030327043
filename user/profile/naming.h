/* SPDX-License-Identifier: GPL-2.0-only */
/* Which file each name of a trace means, as files are opened, renamed and deleted. */
#ifndef IXSTAT_NAMING_H
#define IXSTAT_NAMING_H

#include "profile/files.h"
#include "profile/places.h"

/*
 * The name of an open file caches that file's handle. The name of a path caches the file's
 * slot with the places' epoch, so a rename invalidates it.
 */
struct naming {
	struct files files;
	struct places places;
	struct index inodes;
	struct index absent;	/* deleted and missing files, by their paths */
};

void naming_init(struct naming *naming, struct profile *profile, uint64_t max_uses, uint64_t max_bytes);

static inline uint64_t naming_memo(const struct naming *naming, const struct trace_name *name,
				   const struct file *file)
{
	if (name->kind != IXSTAT_NAME_PATH)
		return file->handle;
	return naming->places.epoch * HANDLE_STEP | (file->handle & HANDLE_SLOT);
}

/* What the name meant last time, if that still holds. Otherwise NULL. */
static inline struct file *naming_recall(const struct naming *naming, const struct trace_name *name)
{
	uint64_t memo = (uintptr_t)name->memo;
	struct file *file = naming->files.slots.items[memo & HANDLE_SLOT];

	return memo == naming_memo(naming, name, file) ? file : NULL;
}

/* These never return NULL. Any of their names may be NULL. */
struct file *naming_find(struct naming *naming, struct trace_name *name);
struct file *naming_missed(struct naming *naming, struct trace_name *path);
struct file *naming_opened(struct naming *naming, struct trace_name *path, struct trace_name *name,
			   bool created);
/* Returns what is at the path itself, without following a symbolic link there. */
struct file *naming_entry(struct naming *naming, struct trace_name *path);

/* Each takes what naming_entry() returned, which may not outlive the call. */
void naming_delete(struct naming *naming, struct file *file);
void naming_rename(struct naming *naming, struct file *file, const struct trace_name *to,
		   bool exchange);
void naming_link(struct naming *naming, struct file *file, const struct trace_name *to);

void naming_finish(struct naming *naming);
void naming_free(struct naming *naming);

#endif
