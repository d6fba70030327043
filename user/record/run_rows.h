/* SPDX-License-Identifier: GPL-2.0-only */
/* Lets the views and top read a traced run, as a node on which nothing else happened. */
#ifndef IXSTAT_RECORD_RUN_ROWS_H
#define IXSTAT_RECORD_RUN_ROWS_H

#include <stdint.h>

/*
 * Returns the path of a node's recording in memory, with those of these @kinds of row
 * that a trace has. Its one interval is the whole run. Exits on failure.
 */
const char *run_as_node(const char *path, uint32_t kinds);

#endif
