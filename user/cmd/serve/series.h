/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The series that Prometheus sees. The module's rows come and go, and start from 0
 * with each load. Series only rise, and their number has a cap.
 */
#ifndef IXSTAT_SERVE_SERIES_H
#define IXSTAT_SERVE_SERIES_H

#include "lib/map.h"
#include "lib/util.h"
#include "model/row.h"

/* A longer value is cut. */
#define MAX_LABEL_BYTES	160
#define MAX_LABELS	5
/* Each counter, and the sum of the metadata calls. */
#define MAX_TABLE_METRICS	(IXSTAT_NR_COUNTERS + 1)

/* The text between the braces of a sample. All zeros is an empty one. */
struct labels {
	size_t length;
	char text[MAX_LABELS * (5 * MAX_LABEL_BYTES + 16)];
};

/* @value is hostile. Two different values may give the same text. */
void labels_add(struct labels *labels, const char *name, const char *value);

enum series_priority {
	SERIES_ORDINARY,
	SERIES_PRIVATE,		/* of a mount that a user may have made; each user gets only a few */
	SERIES_FAVOURED,	/* may also take the last eighth of the room */
	SERIES_RESERVED,		/* its room is set aside */
	NR_SERIES_PRIORITIES
};

/* Who asks for a series, and with what priority. */
struct claim {
	uint32_t uid;		/* whose share of the room it takes */
	bool own;		/* it has only this user's counts */
	enum series_priority priority;
};

/* It stands for one series of each metric in its table, all with the same labels. */
struct series {
	const char *labels;
	size_t length;
	struct claim claim;
	unsigned int references;	/* rows or breaches that add to it; it stays while there are any */
	uint64_t final_ns;	/* when a scrape first showed it with none of those, or 0 */
	uint64_t of[MAX_TABLE_METRICS];
};

struct series_share {
	uint64_t used[NR_SERIES_PRIORITIES];
};

/* All tables share one. It counts series as Prometheus does, one for each metric. */
struct series_quota {
	MAP(uint32_t, struct series_share) shares;	/* by uid */
	uint64_t cap, used, refusals;
};

struct series_table {
	MAP(const char *, struct series) by_labels;
	struct series_quota *quota;
	unsigned int nr_metrics;
};

/* Finds or makes it, and adds a reference. Returns NULL if there is no room. */
struct series *series_use(struct series_table *table, const struct labels *labels,
			  struct claim claim);

/* Call it before each full scrape. It drops those whose final counts were shown for @linger_ns. */
void series_expire(struct series_table *table, uint64_t now_ns, uint64_t linger_ns);

#endif
