/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A watch counts and times system calls by number, for the tasks that its reader may
 * see or one tree of them. Those tasks take a slower path.
 */
#ifndef IXS_WATCH_H
#define IXS_WATCH_H

#include "count/tally.h"

#define IXS_NR_SYSCALLS	548	/* x32's are the highest */

/* Among a tally's watches: some trace sees its task. */
#define IXS_TRACED	BIT(31)

struct ixs_reader;
struct ixs_watch;

struct ixs_call_counts {
	u64 calls, errors, ns;
};

bool ixs_descends_from(struct task_struct *task, struct pid *root);

/* For probes. @tally has the task's identity, and its watches as of its stamp. */
u32 ixs_watches_of(const struct ixs_tally *tally, struct task_struct *task);
void ixs_watches_count(struct ixs_tally *tally, bool is_32, unsigned int nr, bool failed);

/* @reader must outlive the watch. @root may be 0. Free only a watch that has not begun. */
struct ixs_watch *ixs_watch_alloc(const struct ixs_reader *reader, const void *holder, pid_t root);
void ixs_watch_free(struct ixs_watch *watch);

/* The caller runs one of these at a time. Beginning fails if there are too many watches. */
bool ixs_watch_begin(struct ixs_watch *watch);
void ixs_watch_end(struct ixs_watch *watch);

/* These need rcu_read_lock_sched(). */
struct ixs_watch *ixs_watch_find(const void *holder);
struct ixs_call_counts ixs_watch_read(struct ixs_watch *watch, bool is_32, unsigned int nr);

#endif
