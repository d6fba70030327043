/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads /proc/PID/mountinfo. libmount would load four libraries to do it. */
#ifndef IXSTAT_MOUNTINFO_H
#define IXSTAT_MOUNTINFO_H

#include <stdio.h>
#include <sys/types.h>

#include "lib/util.h"

/* The texts are hostile, and never NULL. */
struct mount {
	uint32_t id;
	dev_t device;
	const char *root, *target, *type, *source;
	const char *options;	/* of the file system, and not of this mount */
	char line[];
};

/* Adds each well-formed line to @mounts, for list_free(). Returns false on a read error. */
bool mountinfo_read(FILE *file, struct list *mounts);

#endif
