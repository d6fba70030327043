/* SPDX-License-Identifier: GPL-2.0-only */
/* All that findings need to know of the node. It is plain data, so it can be stored. */
#ifndef IXSTAT_NODE_H
#define IXSTAT_NODE_H

#include <stdint.h>

#define NODE_PAGE	4096

/* A cost that could not be measured is 0. */
struct node_facts {
	uint32_t cpus;
	uint32_t small_bytes;	/* the module's parameter */
	uint32_t syscall_ns;	/* to enter the kernel and leave it */
	uint32_t switch_ns;	/* to wake a thread, which then sleeps again */
	uint32_t page_read_ns;	/* for each NODE_PAGE of a large read from memory */
	uint32_t page_write_ns;	/* likewise, of a write that extends a file */
	uint32_t timing_ns;	/* the error in a traced call's time plus syscall_ns */
	char mitigations[256];	/* of Meltdown and Spectre; ends in a NUL; hostile if stored */
	uint32_t call_ns;	/* for a small write to a file in memory, less syscall_ns */
};

#endif
