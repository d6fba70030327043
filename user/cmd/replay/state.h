/* SPDX-License-Identifier: GPL-2.0-only */
/* What the processes of a replay share: how far each thread is, and what they found. */
#ifndef IXSTAT_REPLAY_STATE_H
#define IXSTAT_REPLAY_STATE_H

#include <stdatomic.h>

#include "cmd/replay/plan.h"

#define MAX_DIFFERENCES	20

/* Each has its own cache line, since its thread writes to it. */
struct thread_progress {
	atomic_uint done;	/* the serial of its last step that another waits for */
	atomic_uint sleepers;
} __attribute__((aligned(64)));

struct call_stats {
	uint64_t calls, ns, recorded_ns;
};

/* It holds only uint64_t sums, so that it can be added as an array. */
struct totals {
	struct call_stats stats[IXSTAT_NR_OPS];
	uint64_t imitated, omitted, differed;
};

struct difference {
	const struct step *step;
	const struct plan_call *call;
	int64_t result;
};

struct replay_state {
	_Atomic(const char *) problem;	/* once it is set, every thread stops */
	int error;			/* its errno, or 0 */
	uint64_t began_ns, ended_ns;

	uint64_t calls_done __attribute__((aligned(64)));
	struct totals totals;
	atomic_uint nr_differences;
	struct difference differences[MAX_DIFFERENCES];

	struct thread_progress progress[];
};

/* Safe in a signal handler. @problem must be a literal. */
static inline void state_stop(struct replay_state *state, const char *problem, int error)
{
	const char *none = NULL;

	if (atomic_compare_exchange_strong(&state->problem, &none, problem))
		state->error = error;
}

struct scratch;

/* Runs the replay. If that stops early, this exits once all its processes have ended. */
const struct replay_state *supervise(const struct plan *plan, const struct scratch *scratch, bool fast);

/* Runs in a process of its own, with no descriptor but @root. It ends after all that it starts. */
_Noreturn void runner_launch(const struct plan *plan, struct replay_state *state, int root, bool fast);

/* @state is NULL if the replay has only been prepared. */
void summary_print(const struct plan *plan, const struct replay_state *state, bool json);

#endif
