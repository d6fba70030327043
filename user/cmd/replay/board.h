/* SPDX-License-Identifier: GPL-2.0-only */
/* What the processes of a replay share: how far each thread is, and what they found. */
#ifndef IXSTAT_REPLAY_BOARD_H
#define IXSTAT_REPLAY_BOARD_H

#include <stdatomic.h>

#include "cmd/replay/plan.h"

#define MAX_DIFFERENCES	20

/* A cache line each, as its worker writes it. */
struct lane {
	atomic_uint done;	/* the serial of its last step that another waits for */
	atomic_uint sleepers;
} __attribute__((aligned(64)));

struct score {
	uint64_t calls, ns, recorded_ns;
};

struct difference {
	const struct step *step;
	const struct act *act;
	int64_t result;
};

struct board {
	_Atomic(const char *) problem;	/* once it is set, every worker stops */
	int error;			/* its errno, or 0 */
	uint64_t began_ns, ended_ns;

	uint64_t calls_done __attribute__((aligned(64)));
	struct score scores[IXSTAT_NR_OPS];
	uint64_t imitated, omitted, differed;
	atomic_uint nr_differences;
	struct difference differences[MAX_DIFFERENCES];

	struct lane lanes[];
};

/* Safe in a signal handler. @problem must be a literal. */
static inline void board_stop(struct board *board, const char *problem, int error)
{
	const char *none = NULL;

	if (atomic_compare_exchange_strong(&board->problem, &none, problem))
		board->error = error;
}

#endif
