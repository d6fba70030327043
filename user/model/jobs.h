/* SPDX-License-Identifier: GPL-2.0-only */
/* Which job a cgroup belongs to, judging by its path. */
#ifndef IXSTAT_JOBS_H
#define IXSTAT_JOBS_H

#include "lib/util.h"

/*
 * Adds to @patterns that a path that matches @pattern is the job "@system:" and what
 * its first parentheses matched. Returns NULL, or what is wrong with the pattern.
 */
const char *jobs_add_pattern(struct list *patterns, const char *system, const char *pattern);
void jobs_free_patterns(struct list *patterns);

/* Takes them over as the site's, in place of any earlier ones. */
void jobs_use_patterns(struct list *patterns);

/* Interned loosely. A path in no known layout is its own name. */
const char *job_name(const char *path);

#endif
