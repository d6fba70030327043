// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cache.h>

#include "lib/counts.h"
#include "lib/loss.h"
#include "lib/params.h"

#define COUNTER(id, key, number, heading, unit, scope, text) { number, IXSTAT_SCOPE_##scope },

const struct ixs_counter ixs_counters[] = { IXSTAT_COUNTERS(COUNTER) };

u64 ixs_measured __read_mostly;
unsigned long ixs_loss_causes[IXS_NR_LOSSES];

void ixs_measured_init(void)
{
	enum ixstat_counter counter;

	for (counter = 0; counter < IXSTAT_NR_COUNTERS; counter++)
		if (ixs_params.syscalls || !(ixs_counters[counter].scope & IXSTAT_FROM_CALLS))
			ixs_measured |= BIT_ULL(counter);
	ixs_measured &= ~BIT_ULL(IXSTAT_UNMEASURED);	/* only old kernels have it */
}
