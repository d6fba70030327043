/* SPDX-License-Identifier: GPL-2.0-only */
/* One line on standard error for an operation that takes long, if that is a terminal. */
#ifndef IXSTAT_PROGRESS_H
#define IXSTAT_PROGRESS_H

#include <stdint.h>

/* Call it as often as you like: it waits half a second, and then draws ten times a second. */
void progress_show(const char *doing, uint64_t done, uint64_t total);

/* Until the line is cleared, what is shown is the progress within this one of @count parts. */
void progress_enter_part(uint64_t index, uint64_t count);

/* Clears the line, unless that was only a part. */
void progress_finish(void);

/* Call it before printing to the terminal. It also runs at exit. */
void progress_clear(void);

/* For a program that has taken the terminal over. */
void progress_forbid(void);

#endif
