/* SPDX-License-Identifier: GPL-2.0-only */
/* All that there is to report of a run. Printing it asks nothing of this node. */
#ifndef IXSTAT_OUTCOME_H
#define IXSTAT_OUTCOME_H

#include <stdio.h>

#include "analysis/findings/gaps.h"
#include "analysis/ranks/ranks.h"
#include "profile/profile.h"

struct outcome {
	const struct profile *profile;
	struct list findings;
	struct gaps gaps;
	bool leads;		/* it was run with --leads, and so has these: */
	struct ranks ranks;

	/* What was followed: one of these. */
	char *const *command;
	const char *job;
	uint32_t pid;

	bool unfinished;	/* a recording that stops before the command did */
	int status;		/* the command's, as wait() gives it */
	uint64_t elapsed_ns;	/* until the command's end, or the trace's */
};

struct outcome_style {
	uint64_t top;	/* rows in each table */
	bool sizes;	/* histograms under each file */
	size_t width;	/* 80 or more */
};

void outcome_print_text(FILE *file, const struct outcome *outcome, const struct outcome_style *style);
void outcome_print_json(FILE *file, const struct outcome *outcome);

#endif
