/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells a profile what only this node knows, while it is still so. */
#ifndef IXSTAT_DESCRIBE_H
#define IXSTAT_DESCRIBE_H

#include "record/run_writer.h"

struct describer {
	bool attached;	/* some processes began before the trace did */
	struct run_writer *writer;	/* is told too, if set */
	size_t volumes, processes;	/* how many have been described */
};

/* For those that have appeared since the last time. */
void describe_new(struct describer *describer, struct profile *profile);

#endif
