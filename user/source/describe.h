/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds to a profile what only this node knows: mount points, and running processes' arguments. */
#ifndef IXSTAT_DESCRIBE_H
#define IXSTAT_DESCRIBE_H

#include "record/run_writer.h"

struct describer {
	bool attached;	/* some processes began before the trace did */
	struct run_writer *writer;	/* gets the same, unless it is NULL */
	size_t volumes, processes;	/* how many have been described */
};

/* Describes the file systems and processes that have appeared since the last call. */
void describe_new(struct describer *describer, struct profile *profile);

#endif
