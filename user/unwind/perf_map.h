/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Java and Python can list the code that they make in /tmp/perf-PID.map. Python adds to
 * that file as it goes, and Java writes it when it exits.
 */
#ifndef IXSTAT_PERF_MAP_H
#define IXSTAT_PERF_MAP_H

#include "unwind/space.h"

/* Reads what has been added since the last time. */
void perf_map_read(struct space *space);

/* Returns the frame at that address, or 0. */
uint32_t perf_map_frame(struct space *space, uint64_t address);

#endif
