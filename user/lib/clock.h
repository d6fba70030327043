/* SPDX-License-Identifier: GPL-2.0-only */
/* Sleeping to a deadline, until the user has had enough. */
#ifndef IXSTAT_CLOCK_H
#define IXSTAT_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/*
 * From here on, the first SIGINT or SIGTERM ends sleep_until(), and the next kills.
 * So does SIGALRM, which follows SIGTERM each second, if a standard stream is full.
 */
void catch_interrupts(void);

/* The exit of this process ends sleep_until() too. */
void catch_exit_of(uint32_t pid);

uint64_t monotonic_ns(void);

/* An interval later. After a stop or a stalled pipe, it does not hurry to catch up. */
uint64_t next_deadline(uint64_t deadline_ns, uint64_t interval_ns);
uint64_t deadline_after(uint64_t now_ns, uint64_t deadline_ns, uint64_t interval_ns);

bool was_interrupted(void);

/* Returns false if interrupted, now or earlier. */
bool sleep_until(uint64_t deadline_ns);

#endif
