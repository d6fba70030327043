// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "fake/module.h"
#include "lib/intern.h"
#include "wrap.h"

struct fake_module fake;

static void free_row(struct fake_row *row)
{
	free((char *)row->row.label.path);
	free((char *)row->row.label.dev);
	free((char *)row->row.label.fstype);
	free(row);
}

void fake_load(struct meta meta)
{
	struct fake_row *row;

	list_for_each(row, &fake.rows)
		free_row(row);
	fake.rows.length = 0;
	fake.meta = meta;
	fake.absent = false;
}

static void copy_strings(struct label *label, const char *(*copy)(const char *text))
{
	const char **strings[] = { &label->path, &label->dev, &label->fstype };

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		if (*strings[i])
			*strings[i] = copy(*strings[i]);
}

static const char *duplicate(const char *text)
{
	return must(strdup(text));
}

struct fake_row *fake_add(struct label label, uint64_t measured)
{
	struct fake_row *row = must(calloc(1, sizeof(*row)));

	copy_strings(&label, duplicate);
	row->row = (struct row){ label, { .measured = measured } };
	row->changed_ns = fake.meta.time_ns;
	list_add(&fake.rows, row);
	return row;
}

static void count_waits(struct row *row, uint64_t since_ns)
{
	for (int wait = 0; wait < NR_WAITS; wait++)
		row->counts.of[WAIT_COUNTER(wait)] +=
			row->label.waiting[wait] * (fake.meta.time_ns - since_ns);
}

struct label *fake_change(struct fake_row *row)
{
	count_waits(&row->row, row->changed_ns);
	row->changed_ns = fake.meta.time_ns;
	return &row->row.label;
}

void fake_count(struct fake_row *row, const struct counts *counts)
{
	struct counts *sums = &row->row.counts;

	fake_change(row);
	for (int i = 0; i < NR_SLOTS; i++)
		if (sums->measured & (i < IXSTAT_NR_COUNTERS ? BIT(i) :
				      i < NR_SLOTS - IXSTAT_SIZE_BINS ? BIT(IXSTAT_READ_BYTES) : SLEEPS_BIT))
			sums->slots[i] += counts->slots[i];
}

/* A remainder is in cgroup 0. */
static struct fake_row *remainder_for(const struct row *dropped)
{
	struct label label = { .kind = dropped->label.kind, .uid = dropped->label.uid, .exited = 1 };
	struct fake_row *row;

	list_for_each(row, &fake.rows)
		if (!row->row.label.cgroup && row->row.label.kind == label.kind &&
		    row->row.label.uid == label.uid)
			return row;
	label.path = label.kind == IXSTAT_KIND_CGROUP ? OTHER : NULL;
	return fake_add(label, dropped->counts.measured);
}

static bool has_expired(const struct fake_row *row, uint64_t age_ns)
{
	return row->row.label.exited && row->row.label.cgroup &&
	       fake.meta.time_ns - row->changed_ns >= age_ns;
}

void fake_expire(uint64_t age_ns)
{
	struct fake_row *row;
	size_t kept = 0;

	/* This may add rows, so it is a pass of its own. */
	for (size_t i = 0; i < fake.rows.length; i++) {
		row = fake.rows.items[i];
		if (has_expired(row, age_ns) && !kind_is_task(row->row.label.kind))
			fake_count(remainder_for(&row->row), &row->row.counts);
	}
	list_for_each(row, &fake.rows) {
		if (has_expired(row, age_ns))
			free_row(row);
		else
			fake.rows.items[kept++] = row;
	}
	fake.meta.expired += fake.rows.length - kept;
	fake.rows.length = kept;
}

static void find_mounts(struct names *names)
{
	struct filesystem *filesystem;

	if (!names->pending.length)
		return;
	list_for_each(filesystem, &names->pending) {
		filesystem->searched = true;
		fake.find_mount(filesystem);
	}
	names_confirm(names);
}

WRAP(bool, module_read, struct module *module, struct ledger *ledger)
{
	uint64_t since_ns = module->whole ? 0 : ledger_since(ledger);
	uint32_t kinds = module->kinds | BIT(IXSTAT_KIND_CGROUP);
	const struct fake_row *kept;
	unsigned int passed = 0;

	if (fake.before_read)
		fake.before_read();
	module->failed = false;
	if (fake.absent)
		return module_fail_absent();
	module->keep_ns = FAKE_KEEP_NS;
	module->watching = kinds & BIT(IXSTAT_KIND_SYSCALL);
	ledger_begin(ledger, &fake.meta, since_ns);
	list_for_each(kept, &fake.rows) {
		enum ixstat_kind kind = kept->row.label.kind;
		struct row row;

		module->failed = fake.fails_after && ++passed > fake.fails_after;
		if (module->failed)
			return fail("cannot read from the module: Out of memory");
		if (!(kinds & BIT(kind)) || (kept->changed_ns <= since_ns && kind != IXSTAT_KIND_CPU))
			continue;
		row = kept->row;
		copy_strings(&row.label, intern_loosely);
		count_waits(&row, kept->changed_ns);
		ledger_put(ledger, &row);
	}
	if (fake.put_more)
		fake.put_more(ledger, kinds, since_ns);
	find_mounts(&ledger->names);
	return true;
}
