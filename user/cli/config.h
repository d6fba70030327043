/* SPDX-License-Identifier: GPL-2.0-only */
/* The site's settings. */
#ifndef IXSTAT_CONFIG_H
#define IXSTAT_CONFIG_H

#include "analysis/findings/rules.h"
#include "lib/util.h"

#define CONFIG_PATH	"/etc/ixstat.conf"

/* NULL means CONFIG_PATH, which need not exist. Exits on a mistake, naming its line. */
struct thresholds config_load(const char *path);

/* For a recording: uses its thresholds, and then those in @path, unless that is NULL. */
struct thresholds config_load_over(const char *recorded, const char *path);

/*
 * Like config_load(), but it also fills the empty list @limits. After a mistake it fails,
 * the list is empty, and the earlier settings for jobs and mounts stay.
 */
bool config_load_limits(const char *path, struct list *limits);

#endif
