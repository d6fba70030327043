/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds a node's recording to a digest. */
#ifndef IXSTAT_REPORT_NODES_H
#define IXSTAT_REPORT_NODES_H

#include "analysis/digest.h"
#include "source/playback.h"

/* Exits with a message if it cannot be read. */
bool digest_add_node(struct digest *digest, const struct origin *origin);

/* What has risen in the ledger on the whole node, as a timeline has it. */
void node_amounts(const struct ledger *ledger, uint64_t amounts[NR_SERIES]);

#endif
