/* SPDX-License-Identifier: GPL-2.0-only */
/* The collector moves what probes have counted into rows. */
#ifndef IXS_COLLECT_H
#define IXS_COLLECT_H

#include <linux/types.h>

struct ixs_row;

struct ixs_collection {
	u64 time_ns;
	u64 last_serial;	/* the rows up to this one are ready to be read */
};

/* Has the worker bring every row up to date, from @account's budget. May sleep. */
int ixs_collect(unsigned int account, struct ixs_collection *result);

/* Fills the reserve, unless too much of what it gave out waits to be collected. May sleep. */
int ixs_collect_refill(void);

/* For birth and exit: ask for a collection in the background. */
void ixs_collect_if_needed(void);
void ixs_collect_after_exit(void);

/* Gets each process's final row, under ixs_table_lock. Set it under that lock too, or to NULL. */
typedef void ixs_exit_listener(const struct ixs_row *process);
void ixs_collector_on_exits(ixs_exit_listener *listener);

int ixs_collector_init(void);
void ixs_collector_start(void);
void ixs_collector_stop(void);
void ixs_collector_free(void);

#endif
