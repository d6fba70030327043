/* SPDX-License-Identifier: GPL-2.0-only */
/* Which job a cgroup belongs to, judging by its path. */
#ifndef IXSTAT_JOBS_H
#define IXSTAT_JOBS_H

#include "lib/util.h"

/*
 * Adds a pattern. A path that matches @expression is the job "@system:ID", where ID is what the
 * first parentheses matched. Returns NULL, or what is wrong with the expression.
 */
const char *jobs_add_pattern(struct list *patterns, const char *system, const char *expression);
void jobs_free_patterns(struct list *patterns);

/* Moves @patterns into use, in place of any earlier ones. */
void jobs_use_patterns(struct list *patterns);

/* A path that matches no pattern is its own name. The result is from intern_loosely(). */
const char *job_name(const char *path);

/* The fewest levels of @path that make it this job's. */
uint32_t job_depth(const char *path, const char *job);

#endif
