/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ranks of a parallel job, in groups that behave alike. A recording can be closed
 * once it has been added. Texts are hostile.
 */
#ifndef IXSTAT_RANKS_H
#define IXSTAT_RANKS_H

#include <stdio.h>

#include "analysis/ranks/signature.h"
#include "output/jsonl.h"
#include "record/run_facts.h"

#define MAX_RANK_GROUPS	64

/* What a straggler takes more of. */
enum rank_time { RANK_FILE_NS, RANK_CPU_NS, RANK_ELAPSED_NS, NR_RANK_TIMES };

struct rank {
	bool numbered;		/* by a launcher; if not, in the order in which they were added */
	uint32_t number;
	uint32_t pid;		/* of its first process */
	const char *host, *recording;
	uint64_t ns[NR_RANK_TIMES];
	uint64_t inferred;	/* calls */
	struct rank_group *group;	/* NULL if there was no room for another */

	enum { RANK_USUAL, RANK_OUTLIER, RANK_STRAGGLER } oddness;
	char *why;		/* if it is odd */
};

struct rank_group {
	struct list members;	/* by number */
	struct rank *lead;
	struct signature mean;
	uint64_t median_ns[NR_RANK_TIMES];
	char *shapes[SIGNATURE_BUCKETS];	/* of its first member's files; may be NULL */
};

/* All zeros is an empty one. */
struct ranks {
	struct list all;	/* by number */
	struct list groups;	/* the largest first */
	struct list odd;	/* outliers, and then stragglers */
	uint64_t expected;	/* as the launcher said; 0 if unknown */
	uint64_t missing, repeated;	/* numbers that no rank has, and that another had already */
	bool irregular;		/* too many differ for any to be an outlier */
};

/* A recording holds one rank or a node's. @recording is its name or NULL, and must outlive @ranks. */
void ranks_add(struct ranks *ranks, const char *recording, const struct run_facts *facts,
	       const struct profile *profile);

/* Call it after the last ranks_add(), before reading any field. */
void ranks_finish(struct ranks *ranks);
void ranks_free(struct ranks *ranks);

/* With fewer than two ranks, the first prints nothing and the second puts null. */
void ranks_print(FILE *file, const struct ranks *ranks, uint64_t top);
void ranks_put(struct jsonl *json, const char *key, const struct ranks *ranks);

/* Private. */
void ranks_find_odd(struct ranks *ranks);

#endif
