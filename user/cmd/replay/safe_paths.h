/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every path and link text that a replay's calls give the kernel is made here.
 *
 * Under chroot they are the recorded ones, and the kernel keeps them in. Otherwise links are
 * resolved in the model, and no text is absolute or has "..". Each step of any walk then goes
 * down from a directory inside the root, whatever has been renamed or linked, and even
 * if the model is wrong.
 */
#ifndef IXSTAT_REPLAY_SAFE_PATHS_H
#define IXSTAT_REPLAY_SAFE_PATHS_H

#include "cmd/replay/vfs.h"

/* Sets a call's paths from their walks, before it changes the model. Fails if one is too long. */
bool safe_paths_set(struct vfs *vfs, struct plan_call *call, const struct walk *first,
		    const struct walk *second);

/* Returns the path from the root, or NULL. */
const char *safe_path_real(struct vfs *vfs, const struct dentry *entry, bool originally);

const char *safe_link_text(const struct plan *plan, const char *text);

#endif
