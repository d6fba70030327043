/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns tallies and spills into rows. All of it needs ixs_table_lock. */
#ifndef IXS_HARVEST_H
#define IXS_HARVEST_H

#include "table.h"

/* Handles the tallies that have begun or ended, and empties the spills. */
void ixs_harvest_events(void);

/* Adds what living tasks have done, and how long they have waited so far. */
void ixs_harvest_living(void);

/* At unload, with the probes gone. */
void ixs_harvest_discard(void);

#endif
