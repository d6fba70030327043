// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <sys/param.h>

#include "analysis/ranks/ranks.h"
#include "trace/shape.h"

/* Two are alike if, in each metric, they differ by no more than the sum of these. */
#define SHARE_OF_METRIC	0.2
#define SHARE_OF_ALL	0.01	/* of all calls, or of all bytes */
#define SLACK_CALLS	32
#define SLACK_BYTES	65536

const char *const metric_keys[NR_METRICS] = { "reads", "writes", "other_calls", "read_bytes", "write_bytes" };

/* A temporary file's name is random, so only its directory is compared. */
static size_t stable_length(const struct file *file)
{
	const char *slash = file->created && file->state == FILE_DELETED ? strrchr(file->path, '/') : NULL;

	return slash ? (size_t)(slash + 1 - file->path) : strlen(file->path);
}

char *signature_shape(const struct use *use)
{
	return shape_text(use->file->path, stable_length(use->file));
}

void signature_add(struct signature *signature, const struct use **busiest, const struct use *use)
{
	unsigned int bucket = shape_hash(use->file->path, stable_length(use->file)) % SIGNATURE_BUCKETS;
	const struct figures *figures = &use->figures;
	uint64_t calls = figures_total(figures).calls;
	const uint64_t amounts[NR_METRICS] = {
		figures_of(figures, CALL_READ).calls,
		figures_of(figures, CALL_WRITE).calls,
		calls - figures_of(figures, CALL_READ).calls - figures_of(figures, CALL_WRITE).calls,
		figures_moved(figures, CALL_READ)->bytes,
		figures_moved(figures, CALL_WRITE)->bytes,
	};

	for (int metric = 0; metric < NR_METRICS; metric++) {
		signature->total[metric] += (double)amounts[metric];
		signature->of[metric][bucket] += (double)amounts[metric];
	}
	if (!busiest[bucket] || calls > figures_total(&busiest[bucket]->figures).calls)
		busiest[bucket] = use;
}

void signature_blend(struct signature *mean, const struct signature *other, double weight)
{
	for (int metric = 0; metric < NR_METRICS; metric++) {
		mean->total[metric] += weight * (other->total[metric] - mean->total[metric]);
		for (int i = 0; i < SIGNATURE_BUCKETS; i++)
			mean->of[metric][i] += weight * (other->of[metric][i] - mean->of[metric][i]);
	}
}

/* As a multiple of what is allowed. */
static double distance(const struct signature *a, const struct signature *b, enum metric metric)
{
	bool of_bytes = metric >= METRIC_READ_BYTES;
	double allowed = SHARE_OF_METRIC * MAX(a->total[metric], b->total[metric]) +
			 (of_bytes ? SLACK_BYTES : SLACK_CALLS);
	double apart = 0;

	for (int other = 0; other < NR_METRICS; other++)
		if ((other >= METRIC_READ_BYTES) == of_bytes)
			allowed += SHARE_OF_ALL * MAX(a->total[other], b->total[other]);
	for (int i = 0; i < SIGNATURE_BUCKETS; i++)
		apart += fabs(a->of[metric][i] - b->of[metric][i]);
	return apart / allowed;
}

bool signatures_alike(const struct signature *a, const struct signature *b)
{
	for (enum metric metric = 0; metric < NR_METRICS; metric++)
		if (distance(a, b, metric) > 1)
			return false;
	return true;
}

struct contrast signatures_contrast(const struct signature *a, const struct signature *b)
{
	struct contrast most = {};
	const double *left, *right;

	for (enum metric metric = 1; metric < NR_METRICS; metric++)
		if (distance(a, b, metric) > distance(a, b, most.metric))
			most.metric = metric;
	left = a->of[most.metric];
	right = b->of[most.metric];
	for (unsigned int i = 1; i < SIGNATURE_BUCKETS; i++)
		if (fabs(left[i] - right[i]) > fabs(left[most.bucket] - right[most.bucket]))
			most.bucket = i;
	return most;
}
