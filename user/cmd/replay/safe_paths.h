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

/* These set a call's paths, before it changes the model. They return false if one is too long. */
bool safe_path_first(struct vfs *vfs, struct plan_call *call, const struct walk *walk);
bool safe_path_second(struct vfs *vfs, struct plan_call *call, const struct walk *walk);

/* Returns the path from the root, or NULL. */
const char *safe_path_real(struct vfs *vfs, const struct dentry *entry, bool originally);

const char *safe_link_text(const struct plan *plan, const char *text);

#endif
