/* SPDX-License-Identifier: GPL-2.0-only */
/* Confines a process to a directory. An ordinary user needs a user namespace for that. */
#ifndef IXSTAT_REPLAY_CONFINE_H
#define IXSTAT_REPLAY_CONFINE_H

#include <stdbool.h>

bool confine_can_chroot(void);

/* Enters @root, makes it descriptor 0 and closes all others. It sets errno if it fails. */
bool confine(int root, bool chroots);

#endif
