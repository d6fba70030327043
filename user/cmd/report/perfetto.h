/* SPDX-License-Identifier: GPL-2.0-only */
/* Recordings as Chrome trace events, written as they are read. */
#ifndef IXSTAT_REPORT_PERFETTO_H
#define IXSTAT_REPORT_PERFETTO_H

#include <stdio.h>

#include "cli/inputs.h"

/* Stops early if @file has an error. */
void perfetto_write(FILE *file, struct inputs *inputs, const struct origin *window);

#endif
