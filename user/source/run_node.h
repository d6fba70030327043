/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The views and top read a traced run as a node on which nothing else happened. This is
 * that node's recording, which is made in memory. Failures exit with a message.
 */
#ifndef IXSTAT_RECORD_RUN_NODE_H
#define IXSTAT_RECORD_RUN_NODE_H

#include "record/run_reader.h"
#include "record/sampler.h"

struct run_node {
	struct run_reader run;
	struct ledger ledger;	/* holds the next sample */
	uint32_t kinds;		/* of row that are wanted, and that a trace has */

	uint64_t serial;
	struct sampler sampler;
	struct writer writer;
	int fd;
};

void run_node_open(struct run_node *node, const char *path, uint32_t kinds);

/* Each is a new row's. A process has no @tid. */
struct label run_node_task(struct run_node *node, uint32_t pid, uint32_t tid, const char *comm);
struct label run_node_cgroup(struct run_node *node);
struct label run_node_mount(struct run_node *node, const struct volume *volume);

/* Unless its kind is not wanted. */
void run_node_put(struct run_node *node, const struct row *row);

/* Starts the ledger's snapshot for that long after the run began. */
void run_node_begin(struct run_node *node, uint64_t elapsed_ns);

/* Writes that snapshot, as one of a recorder with this interval. */
void run_node_sample(struct run_node *node, uint64_t interval_ns);

/* Returns a path to the recording. */
const char *run_node_close(struct run_node *node);

#endif
