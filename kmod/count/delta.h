/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A delta holds what a mount row has gained since the last collection. It stores only the
 * counters that rose, so that a burst over thousands of file systems fits in the reserve.
 */
#ifndef IXS_DELTA_H
#define IXS_DELTA_H

#include "count/shared.h"

struct ixs_delta;

/* For probes. The delta holds @identity until it is put. Returns NULL if the reserve is low. */
struct ixs_delta *ixs_delta_get(const struct ixs_identity *identity);
void ixs_delta_put(struct ixs_delta *delta);

/* Adds to one word of struct ixs_counts. Returns false if the reserve is low. */
bool ixs_delta_add(struct ixs_delta *delta, unsigned int word, u64 more);

/* For the collector. Moves all counts into @sink, and frees the deltas not in use. */
void ixs_deltas_collect(ixs_counts_sink *sink);
unsigned int ixs_deltas_unseen_blocks(void);

void ixs_deltas_init(void);

#endif
