/* SPDX-License-Identifier: GPL-2.0-only */
/* Short texts that are returned by value, so that one printf() can take several. */
#ifndef IXSTAT_WORDS_H
#define IXSTAT_WORDS_H

#include <stdint.h>

struct words {
	char text[48];
};

/* What does not fit is cut. */
struct words format_words(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct words number_words(uint64_t number);	/* 1234567 */
struct words count_words(uint64_t count);	/* 1.23M */
struct words time_words(uint64_t ns);		/* 12ms */

/* As in "1 file" and "12 files". */
struct words plural_words(uint64_t count, const char *one, const char *many);

/* For a status from wait(), as in "exited with 3" and "killed by SIGTERM". */
struct words status_words(int status);

/* For a negative result of a system call, as in "ENOENT". */
struct words error_words(int64_t result);

#endif
