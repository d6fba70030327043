/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of each thread's habits. It runs ahead of the events that are handed on. */
#ifndef IXSTAT_LEADS_CAST_H
#define IXSTAT_LEADS_CAST_H

#include "lib/util.h"
#include "trace/leads/roles.h"
#include "trace/leads/tape.h"

#define TIMED_KINDS	4096

/* The moves that a muted thread is taken to repeat. */
struct loop {
	uint32_t holds;
	uint32_t length;
	struct move moves[];
};

/* A process. */
struct household {
	uint32_t pid, holds;
	struct roles ahead, behind;	/* as events come in, and as they are handed on */
};

struct performer {
	struct trace_thread thread;	/* as the next sink knows it */
	uint32_t holds;
	bool ended;
	struct household *household;
	struct tape tape;
	struct performer *lead;		/* that its last gap named, or NULL; held */
	struct loop *loop;		/* held while its calls and gaps keep to it */
	uint32_t at;			/* its next move in that */
	bool strayed;			/* from its loop, since the steering last cleared this */
	uint64_t inferred;		/* calls */
	uint64_t last_kind;		/* of the last move that was handed on; 0 if unknown */

	/* The steering's own. They have no part in what is inferred. */
	struct {
		uint64_t signature;	/* of its loop, while its tape has a period */
		uint32_t lead;		/* set while it is muted */
		bool leads;
		uint64_t next_look, patience, inferred_before;
	} steering;
};

struct cast {
	void *performers, *households;	/* by id, and by pid */
	size_t tape_room;
	struct trace_call first_of_two;	/* of calls that alternate */
	struct { uint64_t kind, took_ns; } times[TIMED_KINDS];
};

void cast_init(struct cast *cast);

/* It is held once. */
struct performer *cast_add(struct cast *cast, const struct trace_thread *thread);

/* NULL if nothing holds it any more. */
struct performer *cast_find(const struct cast *cast, uint32_t id);

/* Both take NULL. */
struct performer *performer_hold(struct performer *performer);
void cast_release(struct cast *cast, struct performer *performer);

void cast_note_call(struct cast *cast, struct performer *performer, const struct trace_call *call);

/* Returns the loop that explains it, held, and sets where in that it began. Or NULL. */
struct loop *cast_note_gap(struct cast *cast, struct performer *performer, const struct trace_gap *gap,
			   uint32_t *at);
void loop_release(struct loop *loop);

/* When its end comes in, and when that is handed on. A lead's tape may be needed for longer. */
void cast_note_end(struct cast *cast, struct performer *performer);
void cast_leave_household(struct cast *cast, struct performer *performer);

/* How long such a move has lately taken in the threads that are traced. */
uint64_t cast_took_ns(const struct cast *cast, const struct move *move);

#endif
