/* SPDX-License-Identifier: GPL-2.0-only */
/* Merges tallies and shared counts into rows. All of it needs ixs_table_lock. */
#ifndef IXS_MERGE_H
#define IXS_MERGE_H

#include "rows/table.h"

/* Handles the tallies that have begun or ended, and empties the shared counts. */
void ixs_merge_events(void);

/* Adds what living tasks have done, and how long they have waited so far. */
void ixs_merge_living(u64 now);

/* At unload, with the probes gone. */
void ixs_merge_discard(void);

#endif
