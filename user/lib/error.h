/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Only a command ends the process. Code below the commands notes what went wrong
 * here, and returns false or NULL. Running out of memory is the one exception.
 */
#ifndef IXSTAT_ERROR_H
#define IXSTAT_ERROR_H

#include <stdbool.h>
#include <stdlib.h>

#define EXIT_USAGE	2

/* These return false. The message is one line, and %m stands for errno. */
bool fail_with(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define fail(...)	fail_with(EXIT_FAILURE, __VA_ARGS__)
#define fail_usage(...)	fail_with(EXIT_USAGE, __VA_ARGS__)

/* These describe the latest failure. The message may be an argument of the next fail(). */
const char *error_message(void);
int error_status(void);

#endif
