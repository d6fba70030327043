/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The views and top show a traced run as if it were a node on which nothing else
 * happened. For that, the run is converted to a node's recording, in memory.
 */
#ifndef IXSTAT_SOURCE_CONVERT_H
#define IXSTAT_SOURCE_CONVERT_H

#include "record/run_reader.h"
#include "record/sample.h"

/*
 * Both return a path to the new recording, or NULL. The first makes one interval with
 * every counter, since threads report theirs only when they end. The second makes
 * many short intervals, with the counters that can be worked out from the calls.
 */
const char *convert_to_totals(const char *path, uint32_t kinds);
const char *convert_to_steps(const char *path, uint32_t kinds);

/* The rest is shared by those two. */
struct converter {
	struct run_reader run;
	struct ledger ledger;	/* holds the next sample */
	uint32_t kinds;		/* of row that are wanted, and that a trace has */

	uint64_t serial;
	struct sampler sampler;
	struct writer writer;
	int fd;
};

bool converter_open(struct converter *converter, const char *path, uint32_t kinds);

/* These return the label for a new row. For a process, @tid is 0. */
struct label converter_task(struct converter *converter, uint32_t pid, uint32_t tid, const char *comm);
struct label converter_cgroup(struct converter *converter);
struct label converter_mount(struct converter *converter, const struct volume *volume);

/* Adds the row to the next sample, if its kind is wanted. */
void converter_put(struct converter *converter, const struct row *row);

/* Starts the ledger's snapshot for that long after the run began. */
void converter_begin(struct converter *converter, uint64_t elapsed_ns);

/* Writes that snapshot, as one of a recorder with this interval. */
void converter_sample(struct converter *converter, uint64_t interval_ns);

/* Returns a path to the recording, or NULL. */
const char *converter_close(struct converter *converter);

#endif
