/* SPDX-License-Identifier: GPL-2.0-only */
/* FILE becomes FILE.1, FILE.1 becomes FILE.2, and so on. */
#ifndef IXSTAT_RECORD_ROTATION_H
#define IXSTAT_RECORD_ROTATION_H

/* A reader holds them all open. */
#define MAX_KEPT	500

/*
 * Frees the name @path, at the cost of the file that was number @keep. Exits, with
 * nothing moved, if any of those names belongs to something that is not a node's recording.
 */
void rotate(const char *path, unsigned int keep);

#endif
