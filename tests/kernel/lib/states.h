/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds the states of threads against the scheduler's clock, as /proc gives it. */
#ifndef SELFTEST_STATES_H
#define SELFTEST_STATES_H

#include "rows.h"

/* Something happened between these two readings of that clock. */
struct moment {
	long not_before_ns, not_after_ns;
};

struct timed_rows {
	struct rows rows;
	struct moment taken;
};

long scheduler_ns(void);
struct timed_rows timed_snapshot(void);

/* All the time of these rows, in every state. */
long time_of(struct rows rows);

/* These say what is wrong when they return false. They allow 1%. */
bool is_time_between(long ns, struct moment from, struct moment to);

/* For each thread that is asleep in both. At least @fewest must be. */
bool states_add_up(struct timed_rows before, struct timed_rows after, long fewest);

#endif
