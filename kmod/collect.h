/* SPDX-License-Identifier: GPL-2.0-only */
/* The collector moves what probes have counted into rows. */
#ifndef IXS_COLLECT_H
#define IXS_COLLECT_H

/* Brings every row up to date. Needs ixs_table_lock. */
void ixs_collect(void);

/* Fills the reserve, unless too much of what it gave out waits to be collected. May sleep. */
int ixs_collect_refill(void);

/* For birth and exit: ask for a collection in the background. */
void ixs_collect_if_needed(void);
void ixs_collect_soon(void);

int ixs_collector_init(void);
void ixs_collector_start(void);
void ixs_collector_stop(void);
void ixs_collector_free(void);

#endif
