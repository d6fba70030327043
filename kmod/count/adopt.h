/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives tallies to tasks that have none: those older than the load, and those that were refused. */
#ifndef IXS_ADOPT_H
#define IXS_ADOPT_H

/* Both are for the collector, and may sleep. */
void ixs_adopt_existing(void);
void ixs_adopt_missed(void);

#endif
