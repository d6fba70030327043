/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What Prometheus is shown, by its labels. The module's rows come and go, and start
 * again with each load. These only rise, and there is a cap on them.
 */
#ifndef IXSTAT_SERVE_SERIES_H
#define IXSTAT_SERVE_SERIES_H

#include "lib/util.h"
#include "model/row.h"

/* A longer value is cut. */
#define MAX_LABEL_BYTES	160
#define MAX_LABELS	5

/* As a page has them, between the braces. All zeros is none. */
struct labels {
	size_t length;
	char text[MAX_LABELS * (5 * MAX_LABEL_BYTES + 16)];
};

/* @value is hostile. Two that differ may come out the same. */
void labels_add(struct labels *labels, const char *name, const char *value);

enum series_rank {
	SERIES_ORDINARY,
	SERIES_PRIVATE,		/* of a mount that a user may have made; each user gets only a few */
	SERIES_FAVOURED,	/* may also take the last eighth of the room */
	SERIES_VITAL,		/* its room is set aside */
	NR_SERIES_RANKS
};

/* Who asks for a series. */
struct claim {
	uint32_t uid;		/* whose share of the room it takes */
	bool own;		/* it has only this user's counts */
	enum series_rank rank;
};

/* Those with one set of labels: a series for each metric of its table. */
struct series {
	const char *labels;
	size_t length;
	struct claim claim;
	unsigned int users;	/* it stays while it has any */
	uint64_t final_ns;	/* when a page first showed it with none, or 0 */
	uint64_t of[];		/* each metric */
};

/* In series as Prometheus counts them. Tables share one. */
struct series_room {
	uint64_t cap, used;
	uint64_t refusals;
	void *shares;
};

struct series_table {
	struct series_room *room;
	unsigned int nr_metrics;
	struct list all;
	void *index;
};

/* Finds or makes it, and adds a user. Returns NULL if there is no room. */
struct series *series_use(struct series_table *table, const struct labels *labels,
			  struct claim claim);

/* Before each page: drops those whose last counts have been on show for @linger_ns. */
void series_expire(struct series_table *table, uint64_t now_ns, uint64_t linger_ns);

void series_free(struct series_table *table);
void series_room_free(struct series_room *room);

#endif
