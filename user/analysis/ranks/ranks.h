/* SPDX-License-Identifier: GPL-2.0-only */
/* The ranks of a parallel job, in groups that behave alike. Texts are hostile. */
#ifndef IXSTAT_RANKS_H
#define IXSTAT_RANKS_H

#include "output/jsonl.h"
#include "profile/profile.h"
#include "record/facts.h"

/* signature.c: how much a rank did to files of each shape. It has a fixed size, however many files there were. */

#define SIGNATURE_BUCKETS	128

enum metric { METRIC_READS, METRIC_WRITES, METRIC_OTHER_CALLS, METRIC_READ_BYTES, METRIC_WRITE_BYTES, NR_METRICS };

extern const char *const metric_keys[NR_METRICS];

/* All zeros is an empty one. */
struct signature {
	double total[NR_METRICS];
	double of[NR_METRICS][SIGNATURE_BUCKETS];	/* by the hash of a shape */
};

/* @busiest has the busiest use of each bucket so far. */
void signature_add(struct signature *signature, const struct use **busiest, const struct use *use);

/* Moves @mean by @weight, from 0 to 1, of the way to @other. */
void signature_blend(struct signature *mean, const struct signature *other, double weight);

bool signatures_alike(const struct signature *a, const struct signature *b);

/* Where two differ most. */
struct contrast {
	enum metric metric;
	unsigned int bucket;
};

struct contrast signatures_contrast(const struct signature *a, const struct signature *b);

/* The shape by which a use is counted. To be freed. */
char *signature_shape(const struct use *use);

/* ranks.c: finds the ranks and groups them. A recording can be closed once it has been added. */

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
