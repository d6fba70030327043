/* SPDX-License-Identifier: GPL-2.0-only */
/* Which limits have cost a row since the load, so that a reader can name the right one. */
#ifndef IXS_LOSS_H
#define IXS_LOSS_H

#include <linux/bitops.h>

#include "ixstat.h"

enum ixs_loss {
	IXS_UNTRACKED,
	IXS_OVERFLOWED,
	IXS_EVICTED,
	IXS_NR_LOSSES
};

/* A bit for each enum ixstat_limit. Bits are only ever set. */
extern unsigned long ixs_loss_causes[IXS_NR_LOSSES];

/* Any context. */
static inline void ixs_note_loss(enum ixs_loss loss, enum ixstat_limit cause)
{
	if (!test_bit(cause, &ixs_loss_causes[loss]))
		set_bit(cause, &ixs_loss_causes[loss]);
}

static inline enum ixstat_limit ixs_cap_of(enum ixstat_kind kind)
{
	return IXSTAT_LIMIT_MAX_TASKS + kind - IXSTAT_KIND_TASK;
}

#endif
