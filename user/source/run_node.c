// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/intern.h"
#include "source/run_node.h"

#define THE_CGROUP	1
/* To a ledger, a time of 0 is none. */
#define START_NS	1

void run_node_open(struct run_node *node, const char *path, uint32_t kinds)
{
	*node = (struct run_node){
		.kinds = kinds & ~(BIT(IXSTAT_KIND_CPU) | BIT(IXSTAT_KIND_SYSCALL)),
		.fd = memfd_create("run", MFD_CLOEXEC),
	};
	if (node->fd < 0)
		err(EXIT_FAILURE, "cannot make a file in memory");
	run_reader_open(&node->run, path);
	writer_begin(&node->writer, dup(node->fd), "a file in memory", RECORDING_OF_NODE, 0);
}

/* A trace does not say whose its tasks are. */
static struct label new_label(struct run_node *node, enum ixstat_kind kind)
{
	return (struct label){ .kind = kind, .serial = ++node->serial, .cgroup = THE_CGROUP,
			       .uid = NO_ID };
}

struct label run_node_task(struct run_node *node, uint32_t pid, uint32_t tid, const char *comm)
{
	struct label label = new_label(node, tid ? IXSTAT_KIND_TASK : IXSTAT_KIND_PROCESS);

	label.pid = pid ?: NO_ID;
	label.tid = tid;
	memcpy(label.comm, comm, COMM_SIZE);
	return label;
}

struct label run_node_cgroup(struct run_node *node)
{
	struct label label = new_label(node, IXSTAT_KIND_CGROUP);

	label.path = "(run)";
	label.job = node->run.facts.job ?: label.path;
	return label;
}

struct label run_node_mount(struct run_node *node, const struct volume *volume)
{
	struct label label = new_label(node, IXSTAT_KIND_MOUNT);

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

void run_node_put(struct run_node *node, const struct row *row)
{
	if ((node->kinds | BIT(IXSTAT_KIND_CGROUP)) & BIT(row->label.kind))
		ledger_put(&node->ledger, row);
}

void run_node_begin(struct run_node *node, uint64_t elapsed_ns)
{
	struct ledger *ledger = &node->ledger;

	ledger_begin(ledger, &(struct meta){ .time_ns = START_NS + elapsed_ns }, ledger->meta.time_ns);
}

void run_node_sample(struct run_node *node, uint64_t interval_ns)
{
	uint64_t elapsed_ns = node->ledger.meta.time_ns - START_NS;
	struct sample_head head = {
		.meta = node->ledger.meta,
		.moment = node->run.facts.moment,
		.site = node->run.facts.site,
		.clock_ns = elapsed_ns,
		.interval_ns = interval_ns,
		.kinds = node->kinds,
	};

	head.moment.wall_ns += elapsed_ns;
	if (!sampler_write(&node->sampler, &node->writer, &head, &node->ledger))
		exit(EXIT_FAILURE);
	ledger_settle(&node->ledger);
}

const char *run_node_close(struct run_node *node)
{
	if (!writer_close(&node->writer))
		exit(EXIT_FAILURE);
	sampler_free(&node->sampler);
	ledger_free(&node->ledger);
	run_reader_close(&node->run);
	return intern_printf("/proc/self/fd/%d", node->fd);
}
