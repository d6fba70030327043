/* SPDX-License-Identifier: GPL-2.0-only */
/* Made-up snapshots, and what the viewer prints for them. */
#ifndef IXSTAT_SCENE_H
#define IXSTAT_SCENE_H

#include "options.h"

/* The counters that these rows have: csw to other_io. */
#define MEASURED	(BIT(IXSTAT_OPENS) - 1)

struct row cpu_row(uint32_t cpu, uint64_t csw);
struct row process_row(uint64_t serial, uint32_t pid, const char *comm, uint64_t csw);

/* Starts the next snapshot, a second after the last. */
void next_snapshot(struct ledger *ledger);
void put_row(struct ledger *ledger, struct row row);

/* What these arguments print for two seconds of the ledger. Valid until the next call. */
const char *printed(const struct ledger *ledger, enum period period, const char *arguments);

/* The same sequence on every run, with every magnitude about as likely. */
uint64_t any_number(void);

#endif
