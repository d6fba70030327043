/* SPDX-License-Identifier: GPL-2.0-only */
/* The metrics as a file for node_exporter's textfile collector. */
#ifndef IXSTAT_SERVE_TEXTFILE_H
#define IXSTAT_SERVE_TEXTFILE_H

#include "lib/buffer.h"

/* A reader gets the old file or the new, never a part. Returns 0 or an errno. */
int textfile_write(const char *path, const struct buffer *text);

#endif
