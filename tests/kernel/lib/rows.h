/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows as a reader gets them, by any route, and queries on lists of them. */
#ifndef SELFTEST_ROWS_H
#define SELFTEST_ROWS_H

#include <stdbool.h>
#include <sys/types.h>

#include "ixstat.h"

enum { READ_SIZES, WRITE_SIZES, SLEEPS_US, NR_HISTOGRAMS };

struct row {
	bool has[IXSTAT_NR_ATTRS];
	long value[IXSTAT_NR_ATTRS];
	long sizes[NR_HISTOGRAMS][IXSTAT_SIZE_BINS];
	char *name;	/* comm, path or fstype */
	char *layers;
};

struct rows {
	struct row **at;
	long count;
};

#define COUNTS_MEMBER(id, key, ...)	key,

struct counts {
	union {
		struct { long IXSTAT_COUNTERS(COUNTS_MEMBER) end; };
		long of[IXSTAT_NR_COUNTERS];
	};
};

enum attr_type { TYPE_PAD, TYPE_U32, TYPE_U64, TYPE_STRING, TYPE_BINARY };

extern const struct attr {
	const char *key;
	enum attr_type type;
} attrs[IXSTAT_NR_ATTRS];

extern const struct counter {
	int attr;
	enum ixstat_scope scope;
} counters[IXSTAT_NR_COUNTERS];

/* For the parsers. A row keeps its dev as a number, like st_dev. */
struct row *rows_add(struct rows *rows);
void row_claim(struct row *row, int attr);
long *row_histogram(struct row *row, int attr);
void row_take_text(struct row *row, int attr, char *string);

/* For a whole snapshot, not for the result of a query, which borrows its rows. */
void rows_free(struct rows rows);

void rows_append(struct rows *rows, struct row *row);
struct rows rows_where(struct rows rows, int attr, long value);
struct rows named(struct rows rows, const char *name);

/* These fail the test if the field is absent, or if there is not just one row. */
long row_value(const struct row *row, int attr);
long rows_sum(struct rows rows, int attr);
const struct row *only(struct rows rows);

#define where(rows, id, value)	rows_where(rows, IXSTAT_A_##id, value)
#define of_kind(rows, id)	where(rows, KIND, IXSTAT_KIND_##id)
#define value_of(row, id)	row_value(row, IXSTAT_A_##id)
#define sum(rows, id)		rows_sum(rows, IXSTAT_A_##id)
#define get(rows, id)		row_value(only(rows), IXSTAT_A_##id)
#define meta(rows, id)		row_value(only(of_kind(rows, META)), IXSTAT_A_##id)

/* A process has a row for each owner that it has had, and so has a task. */
struct rows process(struct rows rows, pid_t pid);
struct rows tasks(struct rows rows, pid_t pid);
struct rows cpu_row(struct rows rows, int cpu);

/* The kernel's unbound workers, which run the module's work items. */
struct rows workers(struct rows rows);

long rise_on_cpus(struct rows before, struct rows after, int attr);

/* These say what is wrong when they return false. */
bool has_io(struct rows rows, const struct counts *expected);
bool has_file_calls(struct rows rows, const struct counts *expected);
bool has_wakes(struct rows rows, const struct counts *expected);
bool same_rows(struct rows a, struct rows b);
bool cgroups_add_up(struct rows snapshot);
bool nothing_fell(struct rows before, struct rows after);

#endif
