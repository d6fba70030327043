/* SPDX-License-Identifier: GPL-2.0-only */
/* Fake snapshots, and what the viewer prints for them. */
#ifndef IXSTAT_FAKE_SNAPSHOT_H
#define IXSTAT_FAKE_SNAPSHOT_H

#include "cli/options.h"

/* The counters that these rows have: csw to other_io. */
#define MEASURED	(BIT(IXSTAT_OPENS) - 1)

struct row cpu_row(uint32_t cpu, uint64_t csw);
struct row process_row(uint64_t serial, uint32_t pid, const char *comm, uint64_t csw);
struct row cgroup_row(uint64_t id, uint32_t uid, const char *path, uint64_t csw);
struct row mount_row(uint64_t cgroup, uint64_t serial, const char *dev, const char *type,
		     uint64_t opens);

/* Starts the next snapshot, a second after the last. */
void next_snapshot(struct ledger *ledger);
void put_row(struct ledger *ledger, struct row row);

/* What these arguments print for two seconds of the ledger. Valid until the next call. */
const char *printed(const struct ledger *ledger, enum period period, const char *arguments);

/* The CSV's own columns, with a space between rows. */
const char *rows_of(const char *csv);

#define EXPECT_ROWS(expected, arguments) \
	EXPECT_STREQ(expected, rows_of(printed(&self->ledger, PERIOD_INTERVAL, "--csv " arguments)))

#endif
