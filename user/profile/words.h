/* SPDX-License-Identifier: GPL-2.0-only */
/* How reports and events put a run into words. */
#ifndef IXSTAT_PROFILE_WORDS_H
#define IXSTAT_PROFILE_WORDS_H

#include <stdio.h>

#include "lib/words.h"
#include "profile/profile.h"

extern const char *const state_words[], *const role_words[], *const ending_words[];
extern const char *const op_words[IXSTAT_NR_OPS];

/* status_words() for one that exited; otherwise "hidden" or "running". */
struct words end_words(enum ixstat_ending ending, int status);

/* As in " write-only,append". */
void print_open_flags(FILE *file, uint64_t flags);

#endif
