/* SPDX-License-Identifier: GPL-2.0-only */
/* How reports and events put a run into words. */
#ifndef IXSTAT_WORDS_H
#define IXSTAT_WORDS_H

#include <stdio.h>

#include "profile/profile.h"

extern const char *const state_words[], *const role_words[], *const ending_words[];
extern const char *const op_words[IXSTAT_NR_OPS];

/* Returned by value, so that one printf() can take several. */
struct words {
	char text[48];
};

struct words count_words(uint64_t count);
struct words time_words(uint64_t ns);

/* As in "1 file" and "12 files". */
struct words plural_words(uint64_t count, const char *one, const char *many);

/* As in "exited with 3" and "killed by SIGTERM". */
struct words status_words(int status);

/* Likewise for one that exited; otherwise "hidden" or "running". */
struct words end_words(enum ixstat_ending ending, int status);

/* As in "ENOENT". */
struct words error_words(int64_t result);

/* As in " write-only,append". */
void print_open_flags(FILE *file, uint64_t flags);

#endif
