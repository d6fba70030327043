// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "rows.h"
#include "util.h"

#define FIELD_ATTR(id, key, type)	[IXSTAT_A_##id] = { #key, TYPE_##type },
#define COUNTER_ATTR(id, key, ...)	[IXSTAT_A_##id] = { #key, TYPE_U64 },

const struct attr attrs[IXSTAT_NR_ATTRS] = {
	IXSTAT_FIELDS(FIELD_ATTR)
	IXSTAT_COUNTERS(COUNTER_ATTR)
};

#define COUNTER(id, key, number, heading, unit, scope, description) \
	{ number, IXSTAT_SCOPE_##scope },

const struct counter counters[IXSTAT_NR_COUNTERS] = { IXSTAT_COUNTERS(COUNTER) };

void rows_append(struct rows *rows, struct row *row)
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
	rows_append(rows, row);
	return row;
}

void row_claim(struct row *row, int attr)
{
	if (row->has[attr])
		die("a row has %s twice", attrs[attr].key);
	row->has[attr] = true;
}

void row_take_text(struct row *row, int attr, char *string)
{
	unsigned long major, minor;
	char *end;

	if (attr == IXSTAT_A_LAYERS) {
		row->layers = string;
		return;
	}
	if (attr != IXSTAT_A_DEV) {
		row->name = string;
		return;
	}
	major = strtoul(string, &end, 10);
	if (*end != ':')
		die("a bad device: %s", string);
	minor = strtoul(end + 1, &end, 10);
	if (*end)
		die("a bad device: %s", string);
	row->value[attr] = makedev(major, minor);
	free(string);
}

long *row_histogram(struct row *row, int attr)
{
	return row->sizes[attr == IXSTAT_A_SLEEPS_US ? SLEEPS_US : attr == IXSTAT_A_WRITE_SIZES];
}

void rows_free(struct rows rows)
{
	while (rows.count--) {
		free(rows.at[rows.count]->name);
		free(rows.at[rows.count]->layers);
		free(rows.at[rows.count]);
	}
	free(rows.at);
}

struct rows rows_where(struct rows rows, int attr, long value)
{
	struct rows found = {};

	for (long i = 0; i < rows.count; i++)
		if (rows.at[i]->has[attr] && rows.at[i]->value[attr] == value)
			rows_append(&found, rows.at[i]);
	return found;
}

struct rows named(struct rows rows, const char *name)
{
	struct rows found = {};

	for (long i = 0; i < rows.count; i++)
		if (rows.at[i]->name && !strcmp(rows.at[i]->name, name))
			rows_append(&found, rows.at[i]);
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

struct rows workers(struct rows rows)
{
	struct rows found = {};

	rows = of_kind(rows, PROCESS);
	for (long i = 0; i < rows.count; i++)
		if (!strncmp(rows.at[i]->name, "kworker/u", strlen("kworker/u")))
			rows_append(&found, rows.at[i]);
	return found;
}

struct rows cpu_row(struct rows rows, int cpu)
{
	return where(rows, CPU, cpu);
}

long rise_on_cpus(struct rows before, struct rows after, int attr)
{
	return rows_sum(of_kind(after, CPU), attr) - rows_sum(of_kind(before, CPU), attr);
}

static bool agree(int attr, long expected, long seen)
{
	if (expected != seen)
		fprintf(stderr, "# %s is %ld, not %ld\n", attrs[attr].key, seen, expected);
	return expected == seen;
}

static bool has_counts(struct rows rows, const struct counts *expected, int first, int last)
{
	bool right = true, mounts;

	if (!rows.count) {
		fputs("# there is no such row\n", stderr);
		return false;
	}
	mounts = value_of(rows.at[0], KIND) == IXSTAT_KIND_MOUNT;
	for (int i = first; i <= last; i++) {
		int attr = counters[i].attr;

		if (!mounts || counters[i].scope & IXSTAT_ON_MOUNT)
			right &= agree(attr, expected->of[i], rows_sum(rows, attr));
	}
	return right;
}

bool has_io(struct rows rows, const struct counts *expected)
{
	return has_counts(rows, expected, IXSTAT_READS, IXSTAT_OTHER_IO);
}

bool has_file_calls(struct rows rows, const struct counts *expected)
{
	return has_counts(rows, expected, IXSTAT_READS, IXSTAT_MMAPS) &&
	       has_counts(rows, expected, IXSTAT_LOCKS, IXSTAT_LOOKUPS);
}

bool has_wakes(struct rows rows, const struct counts *expected)
{
	return has_counts(rows, expected, IXSTAT_FUTEX_WAKES, IXSTAT_HERD_WOKEN);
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
	struct rows mounts = of_kind(snapshot, MOUNT);
	bool right = true;

	for (int i = 0; i < IXSTAT_NR_COUNTERS; i++) {
		int attr = counters[i].attr;

		if (!(counters[i].scope & IXSTAT_FROM_CALLS) || !(counters[i].scope & IXSTAT_ON_TASK))
			continue;
		if (counters[i].scope & IXSTAT_ON_CPU)
			right &= agree(attr, rows_sum(cpus, attr), rows_sum(cgroups, attr));
		if (counters[i].scope & IXSTAT_ON_MOUNT)
			right &= agree(attr, rows_sum(cgroups, attr), rows_sum(mounts, attr));
	}
	return right;
}

static bool row_held(const struct row *before, const struct row *after)
{
	for (int attr = counters[0].attr; attr < IXSTAT_NR_ATTRS; attr++)
		if (before->has[attr] && row_value(after, attr) < before->value[attr])
			return agree(attr, before->value[attr], after->value[attr]);
	for (int way = READ_SIZES; way < NR_HISTOGRAMS; way++)
		for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++)
			if (after->sizes[way][bin] < before->sizes[way][bin])
				return agree(way == SLEEPS_US ? IXSTAT_A_SLEEPS_US : IXSTAT_A_READ_SIZES + way,
					     before->sizes[way][bin], after->sizes[way][bin]);
	return true;
}

static bool same_subject(const struct row *a, const struct row *b)
{
#define SAME(id)	(a->value[IXSTAT_A_##id] == b->value[IXSTAT_A_##id])
	if (!SAME(KIND) || !SAME(CPU) || !SAME(SERIAL))
		return false;
	/* An owner's two remainders, which have no cgroup, differ only in exited. */
	return value_of(a, KIND) != IXSTAT_KIND_MOUNT ||
	       (SAME(CGROUP) && SAME(UID) && (value_of(a, CGROUP) || SAME(EXITED)));
}

/* Rows may come and go. Those in both lists are compared. */
bool nothing_fell(struct rows before, struct rows after)
{
	bool held = true;

	for (long i = 0; i < before.count; i++)
		for (long j = 0; j < after.count; j++)
			if (same_subject(before.at[i], after.at[j]))
				held &= row_held(before.at[i], after.at[j]);
	return held;
}
