/* SPDX-License-Identifier: GPL-2.0-only */
/* Which job a cgroup belongs to, judging by its path. */
#ifndef IXSTAT_JOBS_H
#define IXSTAT_JOBS_H

/*
 * From now on, a path that matches @pattern is the job "@system:" and what its
 * first parentheses matched. Returns NULL, or what is wrong with the pattern.
 */
const char *jobs_add_pattern(const char *system, const char *pattern);

/* Interned. A path in no known layout is its own name. */
const char *job_name(const char *path);

#endif
