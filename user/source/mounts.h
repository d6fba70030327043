/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds where file systems are mounted, in any mount namespace. */
#ifndef IXSTAT_MOUNTS_H
#define IXSTAT_MOUNTS_H

#include "model/names.h"

/*
 * Looks for the pending file systems in the mountinfo files under @proc, and
 * never touches them, since one may hang. Returns false if none was pending.
 */
bool mounts_find(struct names *names, const char *proc);

#endif
