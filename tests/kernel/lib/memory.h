/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's memory, as /proc/meminfo has it. All in bytes. */
#ifndef SELFTEST_MEMORY_H
#define SELFTEST_MEMORY_H

#define KIB	1024L

long kernel_memory(void);
long settled_memory(void);

long listed_rows(void);

/* What the module may take, with the rows that it lists now. */
long allowance(void);

#endif
