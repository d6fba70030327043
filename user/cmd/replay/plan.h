/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recorded run as steps to perform. The script collects them, the planner says how each
 * is done and what it waits for, and from then on the plan is only read.
 */
#ifndef IXSTAT_REPLAY_PLAN_H
#define IXSTAT_REPLAY_PLAN_H

#include <fcntl.h>

#include "profile/profile.h"

#define BLOCK		4096
#define MAX_TRANSFER	0x7ffff000	/* Linux moves no more in one call */

/* A trace's name, kept. */
struct name {
	enum ixstat_name_kind kind;
	uint64_t dev, inode, generation, mode, size;
	const struct name *file;	/* the same for all names of one inode */
	const char *text;
};

/* An open file, which its duplicates and their copies in other processes share. */
struct handle {
	uint32_t index;
	int flags;
	const char *path;	/* from the root; only if the recording lacks its open */

	struct node *node;
	uint64_t position, listed_bytes;
};

enum manner {
	PERFORM,
	IMITATE,	/* it failed for a reason that a replay cannot bring about */
	OMIT,
};

/* One call, or the like calls of a fold. */
struct act {
	uint8_t op, variant, manner;
	bool on_link;		/* a symbolic link at the path's end is not followed */
	bool opens_handle;	/* first, and untimed */
	bool keeps_handle;	/* of a close: a duplicate lives on */
	bool path2_from_root;
	const struct name *name, *other;
	uint64_t argument;
	int64_t result, stride;
	uint64_t took_ns;

	struct handle *handle;
	union {
		struct {
			const struct node *base;	/* where the paths start; NULL for the root */
			const char *base_path, *path, *path2;
		};
		uint64_t file_size;	/* before it */
	};
};

struct link {
	void *item;
	struct link *next;
};

enum step_kind {
	STEP_CALLS,	/* its acts in turn, count times */
	STEP_COPY,	/* likewise, but the two are the sides of one call */
	STEP_SPAWN,
	STEP_END,
};

struct step {
	struct step *next;	/* of its worker */
	struct worker *worker;
	union {
		struct worker *child;
		uint64_t count;
	};
	uint64_t began_ns, ended_ns;
	struct link *waits;	/* steps of other workers, all of them earlier in the plan */
	struct link *releases;	/* handles whose close the recording lacks */
	uint32_t serial;	/* in the plan, from 1 */
	uint8_t kind, nr_acts;
	bool awaited;
	struct act acts[];
};

/* Steps that share a thing may pass each other, but not one that takes it. */
struct turn {
	struct step *taker;
	struct seat *sharers;
};

struct seat {
	struct step *step;	/* NULL if it is in no turn's list */
	struct seat *next;
};

/* A process. */
struct crew {
	uint32_t pid;
	struct crew *parent;
	struct step *fork, *exit;
	struct worker *living;
	struct turn turn;	/* a fork copies what all its threads have open */
};

#define NR_KNOWN	8

/* A thread. */
struct worker {
	uint32_t id, index, tid;	/* the first and the last are the recording's */
	char comm[COMM_SIZE];
	struct crew *crew;
	struct step *first, *last;
	uint64_t largest_read;

	struct worker *creator, *next_living, *previous_living;
	struct seat seat;
	struct link *ended_children;
	const struct step *known[NR_KNOWN];	/* some that it has waited for */
};

/* What the replay starts with. A directory comes before all in it. */
struct input {
	const char *path;	/* from the root, through directories alone */
	enum { INPUT_DIRECTORY, INPUT_FILE, INPUT_LINK } type;
	const char *target;
	uint64_t size;		/* in bytes, or in nameless entries */
	struct link *extents;	/* that hold data, in order */
};

struct extent {
	struct node *node;
	uint64_t start, end;
};

struct plan {
	bool chroots;		/* if not, no path or link in it leads up or begins with a slash */
	struct list steps;	/* in the recorded order; only until it is complete */
	struct list inputs, inherited;
	struct worker *launcher;	/* starts those that were found running */
	uint32_t nr_workers, nr_crews, most_workers, nr_handles;
	uint64_t began_ns, ended_ns, calls, bytes;
	uint64_t input_bytes, input_files;
	uint64_t most_bytes, most_files;	/* that the run adds, at its peak */
	uint64_t largest_file, largest_read, largest_write;

	char *memory;
	size_t memory_size, memory_used;
};

void plan_init(struct plan *plan, bool chroots);
void plan_free(struct plan *plan);

/* These are zeroed, and last as long as the plan. They exit if it grows too large. */
void *plan_alloc(struct plan *plan, size_t size);
char *plan_text(struct plan *plan, const char *text, size_t length);
void plan_push(struct plan *plan, struct link **list, void *item);

#define link_for_each(each, list) \
	for (const struct link *at_ = (list); at_ && ((each) = at_->item, 1); at_ = at_->next)

/* A recording's numbers may be anything, so sums and products stop at the top. */
static inline uint64_t capped_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t capped_product(uint64_t a, uint64_t b)
{
	return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static inline uint64_t whole_blocks(uint64_t bytes)
{
	return capped_sum(bytes, BLOCK - 1) / BLOCK * BLOCK;
}

static inline bool op_reads(uint8_t op)
{
	return kind_of_op[op] == CALL_READ;
}

static inline bool op_writes(uint8_t op)
{
	return kind_of_op[op] == CALL_WRITE;
}

/* Whether it moves the file's position, if it starts there. */
static inline bool op_advances(uint8_t op)
{
	return op == IXSTAT_OP_READ || op == IXSTAT_OP_WRITE || op == IXSTAT_OP_COPY_FROM ||
	       op == IXSTAT_OP_COPY_TO;
}

/* Whether it would make what its first path names, if that were not there. */
static inline bool act_creates(const struct act *act)
{
	return act->op == IXSTAT_OP_MKDIR || act->op == IXSTAT_OP_SYMLINK ||
	       act->variant == IXSTAT_VARIANT_MKNOD ||
	       (act->op == IXSTAT_OP_OPEN && act->argument & O_CREAT);
}

#endif
