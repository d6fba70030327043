/* SPDX-License-Identifier: GPL-2.0-only */
/* Shuts a process into a directory. An ordinary user needs a user namespace for that. */
#ifndef IXSTAT_REPLAY_CONFINE_H
#define IXSTAT_REPLAY_CONFINE_H

#include <stdbool.h>

bool confine_can_chroot(void);

/* Goes there, and leaves @root as descriptor 0 and no other open. Sets errno if it fails. */
bool confine(int root, bool chroots);

#endif
