/* SPDX-License-Identifier: GPL-2.0-only */
/* Two ways to show a traced run as a node. Each returns as run_node_close() does. */
#ifndef IXSTAT_RECORD_RUN_ROWS_H
#define IXSTAT_RECORD_RUN_ROWS_H

#include <stdint.h>

/* As one interval, with every counter: threads report theirs only at their ends. */
const char *run_as_node(const char *path, uint32_t kinds);

/* In many short intervals, with the counters that its calls tell of. */
const char *run_in_steps(const char *path, uint32_t kinds);

#endif
