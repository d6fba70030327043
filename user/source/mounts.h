/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds where file systems are mounted, in any mount namespace. */
#ifndef IXSTAT_MOUNTS_H
#define IXSTAT_MOUNTS_H

#include "model/names.h"

struct module;

/*
 * Looks for the pending file systems in the mountinfo files under @proc, and never touches
 * them, since one may hang. @module says which file system each line stands for. If it is NULL
 * or too old, or the low half of a serial is 0, device numbers are used. Returns false if none
 * was pending.
 */
bool mounts_find(struct names *names, const char *proc, struct module *module);

/* Renames those that have moved in our own namespace, or have appeared in it. */
void mounts_update(struct names *names, const char *proc, struct module *module);

#endif
