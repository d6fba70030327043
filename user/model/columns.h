/* SPDX-License-Identifier: GPL-2.0-only */
/* One table of columns drives selection, sorting, grouping, help and every format. */
#ifndef IXSTAT_COLUMNS_H
#define IXSTAT_COLUMNS_H

#include "model/row.h"

enum column_type {
	COLUMN_ID,
	COLUMN_TEXT,
	COLUMN_COUNTER,
	COLUMN_SIZES,
	COLUMN_MEAN,	/* a mean or a percentile, and never a rate */
};

/* A value is absent if it was not measured, or if the row stands for many. */
struct value {
	bool present;
	union {
		uint64_t number;
		const char *text;	/* hostile */
		const uint64_t *bins;
	};
};

struct column {
	const char *key, *heading, *description;
	enum column_type type;
	int width;
	struct value (*get)(const struct column *column, const struct row *row);
	size_t index;		/* for get: an offset, a histogram or a percentile */
	uint64_t counters;	/* a bit for each that it is made of */
	unsigned int attribute;	/* the number of a counter or a histogram on netlink */
	enum ixstat_unit unit;
	unsigned int scope;	/* the rows that have it; 0 for a label */
	bool derived;		/* JSON and CSV have it only on request */
	bool yes_or_no;
};

extern const struct column columns[];
extern const size_t nr_columns;

/* By key or heading, in either case. */
const struct column *column_find(const char *name);

/* Whether any is a time that a report of rates shows in percent. */
bool columns_have_time(const struct list *shown);

static inline struct value column_value(const struct column *column, const struct row *row)
{
	return column->get(column, row);
}

/* Ids and names sort in rising order, and counts in falling order. */
int column_compare(const struct column *column, const struct row *a, const struct row *b);

#endif
