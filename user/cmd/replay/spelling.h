/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every path and link text that a replay's calls give the kernel is made here.
 *
 * Under chroot they are the recorded ones, and the kernel keeps them in. Without, links are
 * resolved in the model, and no text is absolute or has "..". Each step of any walk then goes
 * down from a directory inside the root, whatever has been renamed or linked, and even
 * if the model is wrong.
 */
#ifndef IXSTAT_REPLAY_SPELLING_H
#define IXSTAT_REPLAY_SPELLING_H

#include "cmd/replay/tree.h"

/* Of the names that stand for those that a run listed but never used. */
#define FILLER_LENGTH	12

/* Each is for the walk of that name, before its call changes the tree. False if too long. */
bool spell_first(struct tree *tree, struct act *act, const struct walk *walk);
bool spell_second(struct tree *tree, struct act *act, const struct walk *walk);

/* From the root, or NULL. */
const char *spell_real(struct tree *tree, const struct dentry *entry, bool originally);

const char *spell_link(const struct plan *plan, const char *text);

#endif
