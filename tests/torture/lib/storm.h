/* SPDX-License-Identifier: GPL-2.0-only */
/* A storm is a process for each of some activities, doing round after round of it. */
#ifndef TORTURE_STORM_H
#define TORTURE_STORM_H

#include <stdbool.h>

#include "lib/netlink.h"

#define STORM_CGROUP	"storm"

/* Beside the test's own, since a cgroup that holds tasks cannot give its children a quota. */
#define QUOTA_CGROUP	"../storm-quota"

/* One round. It must not mind whether the module is loaded. */
typedef void activity(long round);

/* Each ends with NULL. */
extern activity *const churns[];	/* change what the module keeps track of */
extern activity *const readers[];	/* use its interfaces, and let go of them again */
extern activity *const tracers[];	/* start traces, and finish or abandon them */

/* For how many times as long as a round took, an activity then rests. */
extern long storm_rest;

void storm_add(activity *one);
void storm_add_all(activity *const *list);
void storm_add_everything(void);

/* Waits until every activity has done this many more rounds. */
void storm_await(long rounds);

/* Waits until they have done this many between them. */
void storm_await_any(long rounds);
void storm_stop(void);
void storm_freeze(bool frozen);

/* Readers give way before they open anything, until unloading has begun. */
void storm_unload(void);
void storm_give_way(void);

/* Writes that storm_adds_up() will look for. Any task of the storm may make them. */
void storm_writes(long count);

/* After storm_stop(), for a module that has been loaded since before the storm. */
bool storm_adds_up(void);

/*
 * Runs a known workload, halts the storm for a moment, and checks that the sums
 * agree and hold that workload @times over: once for each call since the load.
 */
bool storm_spot_check(long times);

/* Takes 0 or a negative errno. The module may be gone, shut, short of memory or out of places. */
void allow_error(int err);

#endif
