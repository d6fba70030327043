/* SPDX-License-Identifier: GPL-2.0-only */
/* The site's settings. */
#ifndef IXSTAT_CONFIG_H
#define IXSTAT_CONFIG_H

#include "lib/util.h"

#define CONFIG_PATH	"/etc/ixstat.conf"

/* NULL means CONFIG_PATH, which need not exist. Exits on a mistake, naming its line. */
void config_load(const char *path);

/*
 * The same, but it also fills the empty list @limits. Returns NULL, or else the mistake,
 * until the next call; then jobs and mounts go by the old settings, and the list is empty.
 */
const char *config_load_limits(const char *path, struct list *limits);

#endif
