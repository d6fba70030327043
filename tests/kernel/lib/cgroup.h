/* SPDX-License-Identifier: GPL-2.0-only */
/* A test runs in the cgroup /selftest. Names are of cgroups below that. */
#ifndef SELFTEST_CGROUP_H
#define SELFTEST_CGROUP_H

#include <sys/types.h>

#include "rows.h"

#define CGROUP_TOP	"/selftest"

const char *cgroup_directory(const char *name);

/* Makes the cgroup if need be. Pid 0 is the caller. */
void cgroup_enter(const char *name, pid_t pid);
void cgroup_remove(const char *name);
long cgroup_id(const char *name);

/* Its rows, one for each owner. */
struct rows cgroup(struct rows rows, const char *name);

/* The row for the counts of @owner that have no other. */
struct rows remainder_of(struct rows rows, uid_t owner);

/* Moves the caller to /@name in the v1 hierarchy of @controller, mounted if need be. */
void cgroup_v1_enter(const char *controller, const char *name);

/* Makes the test's cgroup, and enters it. */
void cgroups_begin(void);

/* Without the rows that earlier tests left in a shared load. cgroup() applies it. */
struct rows of_this_test(struct rows rows);

/* For guest_restore(). */
void cgroups_kill(void);
void cgroups_remove(const char *scratch);

#endif
