// SPDX-License-Identifier: GPL-2.0-only
#include "probes/file.h"

static struct ixs_slot *slot_for(const struct ixs_payer *payer, struct super_block *sb)
{
	return ixs_slot_recent(&payer->cpu->slots, sb, sb) ?:
	       ixs_slot_find(&payer->cpu->slots, payer->identity, sb);
}

void ixs_count_io(const struct ixs_payer *payer, struct ixs_file file, int way, unsigned long bytes)
{
	static const u8 counters[] = {
		[IXS_FILE_PIPE] = IXSTAT_PIPE_IO,
		[IXS_FILE_SOCKET] = IXSTAT_NET_IO,
		[IXS_FILE_OTHER] = IXSTAT_OTHER_IO,
	};
	/* A copy that a file server makes can be larger than any read. It goes in the last bin. */
	unsigned long excess = bytes - min_t(unsigned long, bytes, MAX_RW_COUNT);
	enum ixstat_counter volume = way == READ ? IXSTAT_READ_BYTES : IXSTAT_WRITE_BYTES;
	enum ixs_file_type type;
	struct ixs_slot *slot;

	if (!excess && ixs_count_io_quickly(payer, file, way, bytes))
		return;
	type = ixs_file_type(file);
	if (type != IXS_FILE_DATA) {
		ixs_count(payer, counters[type], 1);
		return;
	}
	slot = slot_for(payer, file.sb);
	if (READ_ONCE(slot->data_sb) != file.sb && S_ISREG(file.inode->i_mode))
		ixs_slot_holds_data(&payer->cpu->slots, slot);
	ixs_count_data(payer, slot, way, bytes - excess);
	ixs_pay(payer, volume, excess);
	ixs_add(&slot->counts.of[volume], excess);
}

void ixs_count_on(const struct ixs_payer *payer, struct super_block *sb, enum ixstat_counter counter)
{
	ixs_count_in_slot(payer, slot_for(payer, sb), counter);
}
