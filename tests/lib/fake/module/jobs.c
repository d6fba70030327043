// SPDX-License-Identifier: GPL-2.0-only
/* The scripted workload. Each step takes a nanosecond, so that a reader sees it as a change. */
#include <stdio.h>

#include "fake/module.h"
#include "lib/intern.h"

#define MEASURED	(BIT(IXSTAT_INTR) - 1)

static const struct {
	const char *type, *mount, *source;
} places[NR_PLACES] = {
	{ "lustre", "/scratch", "mds@tcp:/fs" }, { "nfs4", "/home", "filer:/home" },
	{ "tmpfs", "/tmp", "tmpfs" }, { "proc", "/proc", "proc" }, { "sysfs", "/sys", "sysfs" },
	{ "squashfs", NULL, NULL },
};

static uint32_t last_id;

static void find_mount(struct filesystem *filesystem)
{
	uint64_t place = min_u64(filesystem->serial - 1, ON_OWN);
	char own[32];

	snprintf(own, sizeof(own), "/job/%ju", (uintmax_t)(filesystem->serial - 1 - ON_OWN));
	filesystem->mount = intern_loosely(places[place].mount ?: own);
	filesystem->source = intern_loosely(places[place].source ?: own);
}

static void expire(void)
{
	fake.meta.time_ns++;
	fake_expire(FAKE_KEEP_NS);
}

void jobs_load(void)
{
	fake_load((struct meta){ .time_ns = fake.meta.time_ns + 1, .load_id = fake.meta.load_id + 1 });
	fake.find_mount = find_mount;
	fake.before_read = expire;
	last_id = 0;
}

struct fake_row *job_start(const char *path, uint32_t uid)
{
	uint32_t id = ++last_id;

	fake.meta.time_ns++;
	return fake_add((struct label){
		.kind = IXSTAT_KIND_CGROUP, .serial = id, .cgroup = id, .uid = uid, .path = path,
	}, MEASURED);
}

/* The job's row with this kind and serial. It is added if there is none. */
static struct fake_row *row_of(const struct fake_row *job, struct label label)
{
	label.cgroup = job->row.label.cgroup;
	label.uid = job->row.label.uid;
	for (size_t i = fake.rows.length - 1; fake.rows.items[i] != job; i--) {
		struct fake_row *row = fake.rows.items[i];
		const struct label *known = &row->row.label;

		if (known->cgroup == label.cgroup && known->kind == label.kind &&
		    known->serial == label.serial)
			return row;
	}
	return fake_add(label, MEASURED);
}

void job_do(struct fake_row *job, bool as_helper, enum place place, const struct counts *work)
{
	uint32_t id = job->row.label.cgroup;
	char dev[32];
	struct label process = {
		.kind = IXSTAT_KIND_PROCESS, .serial = 2 * id + as_helper, .pid = id * (10 + as_helper),
	};
	struct label mount = {
		.kind = IXSTAT_KIND_MOUNT, .serial = 1 + place + (place == ON_OWN ? id : 0),
		.dev = dev, .fstype = places[place].type, .mounted = 1,
	};

	snprintf(process.comm, COMM_SIZE, "%s", as_helper ? "helper" : "lead");
	snprintf(dev, sizeof(dev), "0:%ju", (uintmax_t)mount.serial);
	fake.meta.time_ns++;
	fake_count(job, work);
	fake_count(row_of(job, process), work);
	/* No mount has cross-calls. */
	fake_count(row_of(job, mount), work->of[IXSTAT_XCAL] ? &(struct counts){} : work);
}

void job_end(struct fake_row *job)
{
	struct fake_row *row;

	fake.meta.time_ns++;
	list_for_each(row, &fake.rows)
		if (row->row.label.cgroup == job->row.label.cgroup)
			fake_change(row)->exited = 1;
}
