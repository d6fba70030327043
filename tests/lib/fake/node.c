// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "lib/intern.h"
#include "node.h"

#define MEASURED	(BIT(IXSTAT_INTR) - 1)

struct job {
	char *path;
	uint32_t number, uid;
	uint64_t changed_ns, ended_ns;
	struct counts all, by[2], on[NR_PLACES];
};

static const struct {
	const char *type, *mount, *source;
} places[NR_PLACES] = {
	{ "lustre", "/scratch", "mds@tcp:/fs" }, { "nfs4", "/home", "filer:/home" },
	{ "tmpfs", "/tmp", "tmpfs" }, { "proc", "/proc", "proc" }, { "sysfs", "/sys", "sysfs" },
	{ "squashfs", NULL, NULL },
};

struct pretended_node node;
static struct list remainders;	/* a job for each owner, with the counts of those dropped */
static uint32_t last_number;

void node_load(void)
{
	struct job *job;

	list_for_each(job, &node.jobs)
		free(job->path);
	list_free(&node.jobs);
	node.meta = (struct meta){ .time_ns = node.meta.time_ns + 1, .load_id = node.meta.load_id + 1 };
	node.absent = false;
	list_free(&remainders);
	last_number = 0;
}

struct job *job_start(const char *path, uint32_t uid)
{
	struct job *job = must(calloc(1, sizeof(*job)));

	*job = (struct job){ must(strdup(path)), ++last_number, uid, .changed_ns = ++node.meta.time_ns };
	list_add(&node.jobs, job);
	return job;
}

void job_do(struct job *job, bool as_helper, enum place place, const struct counts *work)
{
	counts_add(&job->all, work);
	counts_add(&job->by[as_helper], work);
	if (!work->of[IXSTAT_XCAL])	/* no mount has those */
		counts_add(&job->on[place], work);
	job->on[place].measured = MEASURED;
	job->changed_ns = ++node.meta.time_ns;
}

void job_end(struct job *job)
{
	job->changed_ns = ++node.meta.time_ns;
	job->ended_ns = job->changed_ns;
}

static void inherit(const struct job *dropped)
{
	struct job *remainder = NULL, *job;

	list_for_each(job, &remainders)
		if (job->uid == dropped->uid)
			remainder = job;
	if (!remainder) {
		remainder = memdup(&(struct job){ .uid = dropped->uid }, sizeof(*remainder));
		list_add(&remainders, remainder);
	}
	counts_add(&remainder->all, &dropped->all);
	for (unsigned int place = 0; place < NR_PLACES; place++)
		counts_add(&remainder->on[0], &dropped->on[place]);
}

static void expire(void)
{
	struct job *job;
	size_t kept = 0;

	list_for_each(job, &node.jobs) {
		if (!job->ended_ns || node.meta.time_ns - job->ended_ns < NODE_KEEP_NS) {
			node.jobs.items[kept++] = job;
			continue;
		}
		inherit(job);
		node.meta.expired += 4;
		free(job->path);
		free(job);
	}
	node.jobs.length = kept;
}

static void put(struct ledger *ledger, struct label label, const struct counts *counts)
{
	struct row row = { label, *counts };

	row.counts.measured = MEASURED;
	ledger_put(ledger, &row);
}

static void put_job(struct ledger *ledger, const struct job *job, uint32_t kinds)
{
	const struct label base = { .cgroup = job->number, .uid = job->uid, .exited = !!job->ended_ns };
	struct label label = base;
	char dev[32];

	for (int i = 0; i < 2 && (kinds & BIT(IXSTAT_KIND_PROCESS)); i++) {
		label.kind = IXSTAT_KIND_PROCESS;
		label.serial = 2 * job->number + i;
		label.pid = job->number * (10 + i);
		strcpy(label.comm, i ? "helper" : "lead");
		put(ledger, label, &job->by[i]);
	}
	label = base;
	label.kind = IXSTAT_KIND_CGROUP;
	label.serial = job->number;
	label.path = intern_loosely(job->path);
	put(ledger, label, &job->all);

	label = base;
	label.kind = IXSTAT_KIND_MOUNT;
	for (unsigned int place = 0; place < NR_PLACES; place++) {
		label.serial = 1 + place + (place == ON_OWN ? job->number : 0);
		snprintf(dev, sizeof(dev), "0:%ju", (uintmax_t)label.serial);
		label.dev = intern_loosely(dev);
		label.fstype = intern_loosely(places[place].type);
		label.mounted = 1;
		if (job->on[place].measured)
			put(ledger, label, &job->on[place]);
	}
}

static void find_mounts(struct names *names)
{
	struct filesystem *filesystem;
	char own[32];

	list_for_each(filesystem, &names->pending) {
		uint64_t place = min_u64(filesystem->serial - 1, ON_OWN);

		snprintf(own, sizeof(own), "/job/%ju", (uintmax_t)(filesystem->serial - 1 - ON_OWN));
		filesystem->mount = intern_loosely(places[place].mount ?: own);
		filesystem->source = intern_loosely(places[place].source ?: own);
		filesystem->sought = true;
	}
	names_confirm(names);
}

bool __wrap_module_read(struct module *module, struct ledger *ledger);
bool __wrap_module_read(struct module *module, struct ledger *ledger)
{
	uint64_t since_ns = module->whole ? 0 : ledger_since(ledger);
	const struct job *job;

	if (node.before_read)
		node.before_read();
	if (node.absent)
		return false;
	module->keep_ns = NODE_KEEP_NS;
	expire();
	node.meta.time_ns++;
	ledger_begin(ledger, &node.meta, since_ns);
	list_for_each(job, &node.jobs)
		if (job->changed_ns > since_ns)
			put_job(ledger, job, module->kinds);
	list_for_each(job, &remainders) {
		struct label label = { .kind = IXSTAT_KIND_CGROUP, .uid = job->uid, .exited = 1 };

		put(ledger, label, &job->all);
		label.kind = IXSTAT_KIND_MOUNT;
		put(ledger, label, &job->on[0]);
	}
	if (node.put_more)
		node.put_more(ledger, module->kinds, since_ns);
	find_mounts(&ledger->names);
	return true;
}
