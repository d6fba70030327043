/* SPDX-License-Identifier: GPL-2.0-only */
/* A node whose jobs do as a test says. It is linked in place of module_read(). */
#ifndef IXSTAT_TESTS_SERVE_NODE_H
#define IXSTAT_TESTS_SERVE_NODE_H

#include "source/module.h"

/* An ended job is then dropped, and its counts move to the remainder. */
#define NODE_KEEP_NS	(60 * NS_PER_SECOND)

/* The last is the job's own: it is mounted for it, at /job/N. */
enum place { ON_SCRATCH, ON_HOME, ON_TMP, ON_PROC, ON_SYS, ON_OWN, NR_PLACES };

struct pretended_node {
	struct meta meta;	/* a test moves its time */
	bool absent;
	struct list jobs;
	void (*before_read)(void);
	void (*put_more)(struct ledger *ledger, uint32_t kinds, uint64_t since_ns);
};

extern struct pretended_node node;

/* Forgets every job and count. */
void node_load(void);

/* It has two processes, "lead" and "helper", whose pids are 10 and 11 times its number. */
struct job *job_start(const char *path, uint32_t uid);
void job_do(struct job *job, bool as_helper, enum place place, const struct counts *work);
void job_end(struct job *job);

#define WORK(counter, count)	(&(struct counts){ .of[IXSTAT_##counter] = (count) })

#endif
