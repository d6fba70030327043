// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/intern.h"
#include "source/convert.h"

#define THE_CGROUP	1
/* A ledger takes a time of 0 to mean that it has no snapshot. */
#define START_NS	1

bool converter_open(struct converter *converter, const char *path, uint32_t kinds)
{
	*converter = (struct converter){
		.kinds = kinds & ~(BIT(IXSTAT_KIND_CPU) | BIT(IXSTAT_KIND_SYSCALL)),
		.fd = memfd_create("run", MFD_CLOEXEC),
	};
	if (converter->fd < 0)
		return fail("cannot make a file in memory: %m");
	if (!run_reader_open(&converter->run, path)) {
		close(converter->fd);
		return false;
	}
	writer_begin(&converter->writer, dup(converter->fd), "a file in memory", RECORDING_OF_NODE, 0);
	return true;
}

/* A trace does not say which user owns its tasks. */
static struct label new_label(struct converter *converter, enum ixstat_kind kind)
{
	return (struct label){ .kind = kind, .serial = ++converter->serial, .cgroup = THE_CGROUP,
			       .uid = NO_ID };
}

struct label converter_task(struct converter *converter, uint32_t pid, uint32_t tid, const char *comm)
{
	struct label label = new_label(converter, tid ? IXSTAT_KIND_TASK : IXSTAT_KIND_PROCESS);

	label.pid = pid ?: NO_ID;
	label.tid = tid;
	memcpy(label.comm, comm, COMM_SIZE);
	return label;
}

struct label converter_cgroup(struct converter *converter)
{
	struct label label = new_label(converter, IXSTAT_KIND_CGROUP);

	label.path = "(run)";
	label.job = converter->run.facts.job ?: label.path;
	return label;
}

struct label converter_mount(struct converter *converter, const struct volume *volume)
{
	struct label label = new_label(converter, IXSTAT_KIND_MOUNT);

	label.mount = "(unknown)";
	if (volume->dev) {
		label.dev = intern_printf("%u:%u", major(dev_number(volume->dev)),
					  minor(dev_number(volume->dev)));
		label.mount = volume->mount ?: intern_printf("(unlisted %s)", label.dev);
		label.fstype = volume->fstype;
		label.shared = volume->shared;
	}
	return label;
}

void converter_put(struct converter *converter, const struct row *row)
{
	struct row measured = *row;

	if (!((converter->kinds | BIT(IXSTAT_KIND_CGROUP)) & BIT(row->label.kind)))
		return;
	/* An old trace has some of the lookups, which must not make a row appear. */
	for (int i = 0; i < IXSTAT_NR_COUNTERS; i++)
		if (!(row->counts.measured & BIT(i)))
			measured.counts.of[i] = 0;
	ledger_put(&converter->ledger, &measured);
}

void converter_begin(struct converter *converter, uint64_t elapsed_ns)
{
	struct ledger *ledger = &converter->ledger;

	ledger_begin(ledger, &(struct meta){ .time_ns = START_NS + elapsed_ns }, ledger->meta.time_ns);
}

void converter_sample(struct converter *converter, uint64_t interval_ns)
{
	uint64_t elapsed_ns = converter->ledger.meta.time_ns - START_NS;
	struct sample_head head = {
		.meta = converter->ledger.meta,
		.moment = converter->run.facts.moment,
		.host = converter->run.facts.host,
		.clock_ns = elapsed_ns,
		.interval_ns = interval_ns,
		.kinds = converter->kinds,
	};

	head.moment.wall_ns += elapsed_ns;
	/* The writer remembers a failure until it is closed. */
	sampler_write(&converter->sampler, &converter->writer, &head, &converter->ledger);
	ledger_settle(&converter->ledger);
}

const char *converter_close(struct converter *converter)
{
	bool written = writer_close(&converter->writer);

	sampler_free(&converter->sampler);
	ledger_free(&converter->ledger);
	run_reader_close(&converter->run);
	if (written)
		return intern_printf("/proc/self/fd/%d", converter->fd);
	close(converter->fd);
	return NULL;
}
