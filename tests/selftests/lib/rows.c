// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rows.h"
#include "util.h"

#define FIELD_ATTR(id, key, type)	[IXSTAT_A_##id] = { #key, TYPE_##type },
#define COUNTER_ATTR(id, key, ...)	[IXSTAT_A_##id] = { #key, TYPE_U64 },

const struct attr attrs[IXSTAT_NR_ATTRS] = {
	IXSTAT_FIELDS(FIELD_ATTR)
	IXSTAT_COUNTERS(COUNTER_ATTR)
};

static void append(struct rows *rows, struct row *row)
{
	/* Full at each power of two. */
	if (!(rows->count & (rows->count - 1)))
		rows->at = resize(rows->at, (2 * rows->count + 1) * sizeof(struct row *));
	rows->at[rows->count++] = row;
}

struct row *rows_add(struct rows *rows)
{
	struct row *row = resize(NULL, sizeof(*row));

	*row = (struct row){};
	append(rows, row);
	return row;
}

void row_claim(struct row *row, int attr)
{
	if (row->has[attr])
		die("a row has %s twice", attrs[attr].key);
	row->has[attr] = true;
}

void rows_free(struct rows rows)
{
	while (rows.count--) {
		free(rows.at[rows.count]->name);
		free(rows.at[rows.count]);
	}
	free(rows.at);
}

struct rows rows_where(struct rows rows, int attr, long value)
{
	struct rows found = {};

	for (long i = 0; i < rows.count; i++)
		if (rows.at[i]->has[attr] && rows.at[i]->value[attr] == value)
			append(&found, rows.at[i]);
	return found;
}

struct rows named(struct rows rows, const char *name)
{
	struct rows found = {};

	for (long i = 0; i < rows.count; i++)
		if (rows.at[i]->name && !strcmp(rows.at[i]->name, name))
			append(&found, rows.at[i]);
	return found;
}

long row_value(const struct row *row, int attr)
{
	if (!row->has[attr])
		die("a row of kind %ld lacks %s", row->value[IXSTAT_A_KIND], attrs[attr].key);
	return row->value[attr];
}

long rows_sum(struct rows rows, int attr)
{
	long total = 0;

	for (long i = 0; i < rows.count; i++)
		total += row_value(rows.at[i], attr);
	return total;
}

const struct row *only(struct rows rows)
{
	if (rows.count != 1)
		die("expected one row, found %ld", rows.count);
	return rows.at[0];
}

struct rows process(struct rows rows, pid_t pid)
{
	return of_kind(where(rows, PID, pid), PROCESS);
}

struct rows tasks(struct rows rows, pid_t pid)
{
	return of_kind(where(rows, PID, pid), TASK);
}

struct rows cpu_row(struct rows rows, int cpu)
{
	return where(rows, CPU, cpu);
}

static bool agree(int attr, long expected, long seen)
{
	if (expected != seen)
		fprintf(stderr, "# %s is %ld, not %ld\n", attrs[attr].key, seen, expected);
	return expected == seen;
}

bool has_io(struct rows rows, const struct counts *expected)
{
	bool right = true;

	if (!rows.count) {
		fputs("# there is no such row\n", stderr);
		return false;
	}
	for (int attr = IXSTAT_A_READS; attr <= IXSTAT_A_OTHER_IO; attr++)
		right &= agree(attr, expected->of[attr - IXSTAT_A_COUNTER(0)],
			       rows_sum(rows, attr));
	return right;
}

static bool same_row(const struct row *a, const struct row *b)
{
	bool same = !memcmp(a->has, b->has, sizeof(a->has)) &&
		    !memcmp(a->sizes, b->sizes, sizeof(a->sizes)) &&
		    !strcmp(a->name ?: "", b->name ?: "");

	if (!same)
		fprintf(stderr, "# rows named %s differ in keys, sizes or name\n", a->name ?: "");
	for (int attr = 0; attr < IXSTAT_NR_ATTRS; attr++)
		same &= agree(attr, a->value[attr], b->value[attr]);
	return same;
}

/* Two empty lists would prove nothing, so they do not count as the same. */
bool same_rows(struct rows a, struct rows b)
{
	if (!a.count || a.count != b.count) {
		fprintf(stderr, "# %ld rows against %ld\n", a.count, b.count);
		return false;
	}
	for (long i = 0; i < a.count; i++)
		if (!same_row(a.at[i], b.at[i]))
			return false;
	return true;
}

/* Scheduler counts do not add up: the idle task and interrupts have no cgroup. */
bool cgroups_add_up(struct rows snapshot)
{
	struct rows cpus = of_kind(snapshot, CPU), cgroups = of_kind(snapshot, CGROUP);
	const struct row *first = only(cpu_row(cpus, 0));
	bool right = value_of(first, SYSCL) >= 0;

	for (int attr = IXSTAT_A_SYSCL; attr <= IXSTAT_A_MMAPS; attr++)
		if (first->has[attr])
			right &= agree(attr, rows_sum(cpus, attr), rows_sum(cgroups, attr));
	return right;
}

static bool row_held(const struct row *before, const struct row *after)
{
	for (int attr = IXSTAT_A_COUNTER(0); attr < IXSTAT_NR_ATTRS; attr++)
		if (before->has[attr] && row_value(after, attr) < before->value[attr])
			return agree(attr, before->value[attr], after->value[attr]);
	for (int way = READ_SIZES; way <= WRITE_SIZES; way++)
		for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++)
			if (after->sizes[way][bin] < before->sizes[way][bin])
				return agree(IXSTAT_A_READ_SIZES + way, before->sizes[way][bin],
					     after->sizes[way][bin]);
	return true;
}

/* Rows may come and go. Those in both lists are compared. */
bool nothing_fell(struct rows before, struct rows after)
{
	bool held = true;

	for (long i = 0; i < before.count; i++) {
		const struct row *row = before.at[i];
		int key = row->has[IXSTAT_A_CPU] ? IXSTAT_A_CPU : IXSTAT_A_SERIAL;
		struct rows later = rows_where(after, key, row->value[key]);

		if (row->has[key] && later.count)
			held &= row_held(row, only(later));
		free(later.at);
	}
	return held;
}
