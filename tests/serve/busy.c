// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linked into ixstat: $JOBS jobs, and some with odd names. The first makes a
 * million stats a second on /scratch, by the real clock.
 */
#include <stdio.h>

#include "clock.h"
#include "node.h"

static void work(void)
{
	static uint64_t last_ns;
	uint64_t now_ns = monotonic_ns(), passed_ns = last_ns ? now_ns - last_ns : 0;

	node.meta.time_ns += passed_ns;
	job_do(node.jobs.items[0], true, ON_SCRATCH, WORK(STATS, 1 + passed_ns / 1000));
	last_ns = now_ns;
}

static __attribute__((constructor)) void start(void)
{
	static const char *const odd[] = {
		"/a) R 1 (b", "/x\ny", "/q\"\\,", "/\033[2J", "/caf\xc3", "/caf\\xc3", "/\xed\xa0\x80",
		"/caf\xc3\xa9",
	};
	char path[64];

	node_load();
	for (int number = 1; number <= atoi(getenv("JOBS") ?: "1"); number++) {
		snprintf(path, sizeof(path), "/slurm/uid_0/job_%d", number);
		job_do(job_start(path, 0), false, ON_HOME, WORK(USR_NS, 1000000050));
	}
	for (size_t i = 0; i < ARRAY_SIZE(odd); i++)
		job_do(job_start(odd[i], 0), false, ON_TMP, WORK(OPENS, 1));
	node.before_read = work;
}
