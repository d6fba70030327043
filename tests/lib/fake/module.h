/* SPDX-License-Identifier: GPL-2.0-only */
/* A fake module, linked in place of module_read(), and two workloads that fill it. */
#ifndef IXSTAT_FAKE_MODULE_H
#define IXSTAT_FAKE_MODULE_H

#include "source/module.h"

/* How long it says that it lists a row that has exited. */
#define FAKE_KEEP_NS	(60 * NS_PER_SECOND)

struct fake_row {
	struct row row;
	uint64_t changed_ns;		/* its waits are counted up to this time */
	uint64_t last_tick;		/* when the random workload ends it */
	struct fake_row *parent;	/* its counts go there too */
	struct fake_row *mount;
};

struct fake_module {
	struct meta meta;		/* the caller moves its time */
	bool absent;
	unsigned int fails_after;	/* if not 0, a read fails once it has passed this many rows */
	struct list rows;

	/* Sets where a file system is mounted. */
	void (*find_mount)(struct filesystem *filesystem);
	void (*before_read)(void);	/* or NULL */
	void (*put_more)(struct ledger *ledger, uint32_t kinds, uint64_t since_ns);	/* or NULL */
};

extern struct fake_module fake;

/* Forgets every row. */
void fake_load(struct meta meta);

/* It copies the label's strings. */
struct fake_row *fake_add(struct label label, uint64_t measured);

/* Marks the row as changed now, and returns its label for the caller to change. */
struct label *fake_change(struct fake_row *row);

/* Adds those of the counts that the row measures. */
void fake_count(struct fake_row *row, const struct counts *counts);

/* Frees the rows that exited this long ago. Their owner's remainder rows get their counts. */
void fake_expire(uint64_t age_ns);

/*
 * The random workload. What happens in each second depends on the seed alone, so two programs
 * that look at different times see the same history.
 */
struct random_workload {
	unsigned int seed;
	unsigned int threads;		/* these never exit, and a tenth of them are busy */
	bool churn;			/* jobs and processes start and exit */
	const char *blind_spot;		/* "uring" or "syscalls" goes uncounted, or NULL */
};

void random_load(uint64_t time_ns, struct random_workload workload);

/* Runs one second, which ends at @time_ns. */
void random_tick(uint64_t time_ns);

/* The scripted workload: jobs that do as a test says. ON_OWN is mounted for one job, at /job/N. */
enum place { ON_SCRATCH, ON_HOME, ON_TMP, ON_PROC, ON_SYS, ON_OWN, NR_PLACES };

void jobs_load(void);

/* Returns its cgroup. Its processes "lead" and "helper" have 10 and 11 times its id as pids. */
struct fake_row *job_start(const char *path, uint32_t uid);
void job_do(struct fake_row *job, bool as_helper, enum place place, const struct counts *work);
void job_end(struct fake_row *job);

#define WORK(counter, count)	(&(struct counts){ .of[IXSTAT_##counter] = (count) })

#endif
