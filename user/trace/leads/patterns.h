/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns calls into patterns, and finds the loops among them. */
#ifndef IXSTAT_TRACE_LEADS_PATTERNS_H
#define IXSTAT_TRACE_LEADS_PATTERNS_H

#include "trace/event.h"

/*
 * A call without the details that differ between ranks, or between steps of a loop.
 * Only a read, a write or a seek has more than its kind and op.
 */
struct call_pattern {
	uint64_t kind;		/* a hash of every field except the jump */
	int64_t jump;		/* from where the last call on its file ended */
	uint32_t file_id;	/* see struct open_file */
	uint32_t bytes;
	enum ixstat_op op;
};

/* In place of a gap's sum, for a call that is traced even in a muted thread. */
#define ALWAYS_TRACED	IXSTAT_NR_GAP_SUMS

/* Returns which of a gap's sums counts such a call. */
static inline unsigned int sum_of_op(enum ixstat_op op)
{
	if (op == IXSTAT_OP_READ || op == IXSTAT_OP_PREAD)
		return IXSTAT_GAP_READS;
	if (op == IXSTAT_OP_WRITE || op == IXSTAT_OP_PWRITE)
		return IXSTAT_GAP_WRITES;
	return op == IXSTAT_OP_SEEK ? IXSTAT_GAP_SEEKS : ALWAYS_TRACED;
}

/*
 * A fault depends on what is cached, and the collecting of requests on their timing. Neither
 * repeats with a loop, and a fault can come from the middle of a gap.
 */
static inline bool is_outside_loops(const struct trace_call *call)
{
	return call->op == IXSTAT_OP_FAULT || call->op == IXSTAT_OP_AWAIT || call->unfinished;
}

static inline unsigned int bytes_sum(unsigned int sum)
{
	return sum == IXSTAT_GAP_READS ? IXSTAT_GAP_READ_BYTES : IXSTAT_GAP_WRITE_BYTES;
}

static inline bool patterns_equal(const struct call_pattern *a, const struct call_pattern *b)
{
	return a->kind == b->kind && a->jump == b->jump;
}

/*
 * open_files.c: the files that a process has open. Each gets an id from the shape of its path, and from its
 * order among open files of that shape. So ranks that behave alike get the same ids.
 */

#define MAX_OPEN_FILES	32
#define NO_FILE_ID		0

struct open_file {
	struct trace_name *name;	/* of the last file with this id; held */
	uint32_t id;
	bool open, may[2];		/* by IXSTAT_GAP_READS and IXSTAT_GAP_WRITES */
	uint64_t position;		/* of its descriptor */
	uint64_t end;			/* of the last call that gave an offset */
	int64_t jump;			/* which that call made */
	bool lost_position, lost_end;	/* a gap may have moved them */
};

/* Of one process. All zeros is an empty one. */
struct open_files {
	struct open_file of[MAX_OPEN_FILES];	/* the most recently used comes first */
	unsigned int length;
};

/* Notes one of the calls that @call stands for. */
struct call_pattern open_files_note_call(struct open_files *files, const struct trace_call *call,
					 uint64_t index);

void open_files_note_gap(struct open_files *files);

/* Sets the call's name and argument. The name is NULL if no file has the pattern's id. */
void open_files_resolve(const struct open_files *files, const struct call_pattern *pattern,
			struct trace_call *call);

/* The only open file on which such a call can have been made, or NULL. */
const struct open_file *open_files_only(const struct open_files *files, unsigned int sum);

void open_files_free(struct open_files *files);

/* call_history.c: the latest calls of a thread, and the loop that they may be in. */

#define HISTORY_CALLS	16384

/* A ring buffer. All zeros is an empty one. Positions count from the thread's first call. */
struct call_history {
	struct call_pattern *patterns;
	uint64_t capacity;	/* a power of two */
	uint64_t end;
	uint64_t unbroken;	/* no call was left out from here on */
	uint64_t period;	/* set by the caller; reset to 0 by a call that breaks the loop */
};

/* Where some consecutive calls start. It is valid until the history overwrites them. */
struct match {
	const struct call_history *history;
	uint64_t at;
};

static inline const struct call_pattern *call_history_at(const struct call_history *history,
							 uint64_t position)
{
	return &history->patterns[position & (history->capacity - 1)];
}

/* It grows only while *@room, which all histories share, has the bytes. */
void call_history_add(struct call_history *history, const struct call_pattern *pattern, size_t *room);

/* Notes that some calls are missing at this point. */
void call_history_break(struct call_history *history, size_t *room);
void call_history_free(struct call_history *history, size_t *room);

/*
 * Returns the length of the loop that the latest calls repeat, or 0. The loop must have run
 * at least twice, and over @least calls. The time taken grows with the length of the history.
 */
uint64_t call_history_find_period(const struct call_history *history, uint64_t least);

/*
 * Finds the latest consecutive calls that add up to the sums of @gap and end after @since.
 * Unless @after is 0, they must follow a call of that kind. Returns whether it found any.
 */
bool call_history_search(const struct call_history *history, uint64_t since,
			 const struct trace_gap *gap, uint64_t after, struct match *found);

/* Whether repeating the loop from position @at adds up to the sums of @gap. */
bool loop_explains(const struct call_pattern *loop, uint64_t length, uint64_t at,
		   const struct trace_gap *gap);

#endif
