/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Only a command ends the process. Code below the commands notes what went wrong
 * here, and returns false or NULL. Running out of memory is the one exception.
 */
#ifndef IXSTAT_ERROR_H
#define IXSTAT_ERROR_H

#include <stdbool.h>

#define EXIT_USAGE	2

/* Both return false. The message is one line, and %m stands for errno. */
bool fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool fail_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These describe the latest failure. The message may be an argument of the next fail(). */
const char *error_message(void);
int error_status(void);

#endif
