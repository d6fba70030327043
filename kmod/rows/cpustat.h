/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the CPU rows: ixstat's own counts, and the kernel's since the load. */
#ifndef IXS_CPUSTAT_H
#define IXS_CPUSTAT_H

int ixs_cpustat_init(void);
void ixs_cpustat_free(void);

/* Needs ixs_table_lock. Call it every few minutes: some of the kernel's counts are 32 bits. */
void ixs_cpustat_update(void);

#endif
