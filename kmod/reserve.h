/* SPDX-License-Identifier: GPL-2.0-only */
/* Zeroed blocks, set aside because probes may not allocate. */
#ifndef IXS_RESERVE_H
#define IXS_RESERVE_H

#include <linux/gfp.h>

#define IXS_BLOCK_SIZE	1024

/* A monitor gives up before it makes the node kill anything for memory. */
#define IXS_GFP		(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

/*
 * How many blocks each kind of user must leave. The coarser the row, the deeper
 * it may dig, so that a burst costs detail before it costs ownership. An account
 * that is draining the reserve must leave more, so that it costs no other.
 */
enum ixs_reserve_floor {
	IXS_FLOOR_TASK = 192,
	IXS_FLOOR_PROCESS = 96,
	IXS_FLOOR_CGROUP = 32,
	IXS_FLOOR_OWNER = 0,
};

/* Small things share blocks. Those that live about as long share a pool. */
enum ixs_pool {
	IXS_POOL_FILESYSTEMS,
	IXS_POOL_DELTAS,
	IXS_NR_POOLS
};

#define IXS_MAX_PIECE	(IXS_BLOCK_SIZE - 32)

bool ixs_reserve_above(enum ixs_reserve_floor floor, unsigned int account);
bool ixs_reserve_low(void);
void *ixs_reserve_take(enum ixs_reserve_floor floor, unsigned int account);
void ixs_reserve_return(struct rcu_head *in_block);
void *ixs_reserve_take_piece(enum ixs_pool pool, size_t size, unsigned int account);
void ixs_reserve_return_piece(void *piece);
int ixs_reserve_fill(void);
void ixs_reserve_compact(unsigned int retired_rows);
void ixs_reserve_free(void);

#endif
