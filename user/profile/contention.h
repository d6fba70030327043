/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a process's time on futexes was spent on locks. It needs the counts of each thread. */
#ifndef IXSTAT_CONTENTION_H
#define IXSTAT_CONTENTION_H

#include "model/row.h"

struct contention {
	uint64_t users;		/* threads that often sleep on futexes, or wake others */
	uint64_t sleeps, wake_calls, woken;	/* of all threads; herds are left out */

	/* Of the thread that waits least, among those that often wake others. */
	uint64_t feeder_woken, feeder_waited_ns;

	/* Of the threads that both sleep and wake others. */
	uint64_t threads, handoffs, waited_ns;
	uint64_t cpu_ns, most_cpu_ns;
};

void contention_add(struct contention *sum, const struct counts *thread);

/* Summed over the threads. 0 if they seem to wait for work, and not for a lock. */
double contention_ns(const struct contention *sum);

#endif
