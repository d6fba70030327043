// SPDX-License-Identifier: GPL-2.0-only
/* Changes a row's name and counts in ways that a reader without a lock can follow. */
#include <linux/slab.h>

#include "rows/table.h"

/*
 * A row widens well before its tally's bins wrap. Tests cannot make billions of calls, so a
 * debug kernel widens sooner.
 */
#define MAX_NARROW_BIN		(IS_ENABLED(CONFIG_KASAN) ? U8_MAX : S32_MAX)

/* Written with preemption off, so a reader never spins for long. */
static seqcount_t comm_seq = SEQCNT_ZERO(comm_seq);

void ixs_row_get_comm(const struct ixs_row *row, char *comm)
{
	unsigned int seq;

	do {
		seq = read_seqcount_begin(&comm_seq);
		data_race(memcpy(comm, row->comm, TASK_COMM_LEN));	/* the retry catches it */
	} while (read_seqcount_retry(&comm_seq, seq));
}

void ixs_row_set_comm(struct ixs_row *row, const char *comm)
{
	preempt_disable();
	write_seqcount_begin(&comm_seq);
	memcpy(row->comm, comm, TASK_COMM_LEN);
	write_seqcount_end(&comm_seq);
	preempt_enable();
}

/* No count may be lost, and this happens once in billions of calls, so it must not fail. */
static void widen(struct ixs_row *row)
{
	u64 *wide = kmalloc_array(IXS_NR_BINS, sizeof(*wide), GFP_KERNEL | __GFP_NOFAIL);
	unsigned int bin;

	for (bin = 0; bin < IXS_NR_BINS; bin++)
		wide[bin] = row->bins[bin];
	smp_store_release(&row->wide_bins, wide);	/* pairs with ixs_row_bin() */
}

void ixs_row_add_to_bin(struct ixs_row *row, unsigned int bin, u64 more)
{
	if (!row->wide_bins && row->bins[bin] + more > MAX_NARROW_BIN)
		widen(row);
	if (row->wide_bins)
		ixs_add(&row->wide_bins[bin], more);
	else
		WRITE_ONCE(row->bins[bin], row->bins[bin] + more);
}

void ixs_row_add(struct ixs_row *row, const struct ixs_counts *counts)
{
	const u64 *bins = counts->words + IXS_NR_TASK_COUNTERS;
	unsigned int i;

	for (i = 0; i < IXS_NR_TASK_COUNTERS; i++)
		ixs_add(&row->of[i], counts->of[i]);
	for (i = 0; i < IXS_NR_BINS; i++)
		if (bins[i])
			ixs_row_add_to_bin(row, i, bins[i]);
	ixs_row_touch(row);
}
