/* SPDX-License-Identifier: GPL-2.0-only */
/* How much a rank did to files of each shape. It has a fixed size, however many files there were. */
#ifndef IXSTAT_RANKS_SIGNATURE_H
#define IXSTAT_RANKS_SIGNATURE_H

#include "profile/profile.h"

#define SIGNATURE_BUCKETS	128

enum metric { METRIC_READS, METRIC_WRITES, METRIC_OTHER_CALLS, METRIC_READ_BYTES, METRIC_WRITE_BYTES, NR_METRICS };

extern const char *const metric_keys[NR_METRICS];

/* All zeros is an empty one. */
struct signature {
	double total[NR_METRICS];
	double of[NR_METRICS][SIGNATURE_BUCKETS];	/* by the hash of a shape */
};

/* For each bucket, its busiest use. They are valid as long as their profile. */
struct samples {
	const struct use *of[SIGNATURE_BUCKETS];
};

void signature_add(struct signature *signature, struct samples *samples, const struct use *use);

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

#endif
