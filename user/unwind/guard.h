/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps one hostile or unreachable file from costing the names of all the others. What was
 * cut short is leaked, so only a process that can be thrown away may use these.
 */
#ifndef IXSTAT_GUARD_H
#define IXSTAT_GUARD_H

#include <stdbool.h>
#include <stdint.h>

/* How long a file system may take to answer. */
#define GUARD_PATIENCE_S	5
/* After so many hangs of one kind, the cause is likely shared, and more would hold up all names. */
#define GUARD_MAX_HANGS		3

enum guard_result { GUARD_DONE, GUARD_FAILED, GUARD_HUNG };

void guard_init(void);

/* It fails if it crashes, computes for very long, or calls guard_give_up(). */
enum guard_result guard_call(void (*function)(void *), void *data);
__attribute__((noreturn)) void guard_give_up(void);

/*
 * Likewise, for a function that may block. It runs in a thread, which is left behind if it
 * hangs. So it may touch nothing but @data, and after a hang the caller must leave that to it.
 */
enum guard_result guard_call_apart(void (*function)(void *), void *data);

/* For such a function: it needs more time, to read so much. */
void guard_will_read(uint64_t bytes);

#endif
