/* SPDX-License-Identifier: GPL-2.0-only */
/* The stacks of some runs: all their time, and that of each file and thread. */
#ifndef IXSTAT_ANALYSIS_FLAMES_H
#define IXSTAT_ANALYSIS_FLAMES_H

#include "profile/profile.h"

/* By hostile names. */
struct flame_cuts {
	MAP(const char *, struct stack_set) sets;
};

/* All zeros has no stacks, and no room for files or threads. */
struct flames {
	struct stack_set time;
	struct flame_cuts files, threads;
	size_t room;		/* for their stacks. When it has run out, new names count as OTHER */

	/* Of the runs that have stacks. */
	size_t runs;
	uint64_t threads_ns, folded;
	bool names_cut_short;
};

/* @host is NULL if there is only one run. */
void flames_add(struct flames *flames, const struct profile *profile, const char *host);
void flames_free(struct flames *flames);

#endif
