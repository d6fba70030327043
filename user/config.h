/* SPDX-License-Identifier: GPL-2.0-only */
/* The site's settings. */
#ifndef IXSTAT_CONFIG_H
#define IXSTAT_CONFIG_H

#define CONFIG_PATH	"/etc/ixstat.conf"

/* NULL means CONFIG_PATH, which need not exist. Exits on a mistake, naming its line. */
void config_load(const char *path);

#endif
