/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rows that readers see: a table for each kind, with a cap, in which rows
 * that are over wait to be dropped. Probes never come here.
 */
#ifndef IXS_TABLE_H
#define IXS_TABLE_H

#include <linux/mutex.h>
#include <linux/rbtree.h>

#include "counts.h"
#include "identity.h"

/* Protects every row and all else in this header. Never held across a user copy. */
extern struct mutex ixs_table_lock;

struct ixs_share;

struct ixs_row {
	struct rb_node node;
	u64 serial;
	u64 changed_ns;		/* 0 until there is something to show */
	enum ixstat_kind kind;
	bool exited;		/* of a CPU: offline */

	/* Holds only its own part: a process has no tid, a cgroup no pid. */
	struct ixs_identity identity;
	union {
		u64 cgroup_id;	/* task, process: where it last ran */
		unsigned int cpu;
	};
	char comm[TASK_COMM_LEN];

	struct hlist_node hash;
	unsigned int users;	/* tallies that point here */
	unsigned int living;	/* process: those whose task has not exited */
	struct list_head link;	/* in the share once retired, before that the collector's */
	struct ixs_share *share;
	u64 retired_ns;

	struct ixs_counts counts;
};

struct ixs_table_stats {
	u64 now_ns;		/* of the latest collection; no two have the same */
	u64 last_serial;
	u64 overflowed;		/* times that a table had no room */
	u64 evicted;		/* retired rows dropped for their room */
	u64 expired;		/* retired rows dropped for their age */
};

extern struct ixs_table_stats ixs_table_stats;

static inline void ixs_row_touch(struct ixs_row *row)
{
	row->changed_ns = ixs_table_stats.now_ns;
}

static inline struct ixs_row *ixs_row_next(struct ixs_row *row)
{
	return rb_entry_safe(rb_next(&row->node), struct ixs_row, node);
}

struct ixs_row *ixs_row_from(enum ixstat_kind kind, u64 serial);
struct ixs_row *ixs_row_find(const struct ixs_identity *key);
struct ixs_row *ixs_row_create(enum ixstat_kind kind, const struct ixs_identity *key);
struct ixs_row *ixs_row_remainder(kuid_t owner);
void ixs_row_add(struct ixs_row *row, const struct ixs_counts *counts);
void ixs_row_retire(struct ixs_row *row);
void ixs_row_revive(struct ixs_row *row);

int ixs_tables_init(void);
void ixs_tables_expire(void);
void ixs_tables_free(void);

#endif
