/* SPDX-License-Identifier: GPL-2.0-only */
/* How reports and events put a run into words. */
#ifndef IXSTAT_PROFILE_WORDS_H
#define IXSTAT_PROFILE_WORDS_H

#include "lib/words.h"
#include "output/layout.h"
#include "profile/profile.h"

#define NOTHING_INFERRED	"no two processes kept repeating the same calls, so --leads traced them all."

extern const char *const state_words[], *const role_words[], *const ending_words[];
extern const char *const op_words[IXSTAT_NR_OPS];

/* Columns of a table: one for count_words() or time_words(), and one for the ~ of inferred calls. */
#define FIGURE(heading)	{ heading, 5, LAYOUT_NUMBER }
#define INFERRED_MARK	{ "", 1, LAYOUT_MARK }

static inline void start_table(const struct layout *table)
{
	putc('\n', table->file);
	layout_headings(table);
}

/* status_words() for one that exited; otherwise "hidden" or "running". */
struct words end_words(enum ixstat_ending ending, int status);

/* As in " write-only,append". */
void print_open_flags(FILE *file, uint64_t flags);
void print_lock(FILE *file, uint64_t flags, uint64_t start, uint64_t length);

#endif
