// SPDX-License-Identifier: GPL-2.0-only
#include "probes/file.h"

static struct ixs_slot *slot_for(struct ixs_cpu *cpu, struct super_block *sb)
{
	return ixs_slot_recent(&cpu->slots, sb, sb) ?:
	       ixs_slot_find(&cpu->slots, &cpu->tally->identity, sb);
}

void ixs_count_io(const struct ixs_payer *payer, struct ixs_file file, int way, unsigned long bytes)
{
	static const u8 counters[] = {
		[IXS_FILE_PIPE] = IXSTAT_PIPE_IO,
		[IXS_FILE_SOCKET] = IXSTAT_NET_IO,
		[IXS_FILE_OTHER] = IXSTAT_OTHER_IO,
	};
	enum ixs_file_type type;
	struct ixs_slot *slot;

	if (ixs_count_io_quickly(payer, file, way, bytes))
		return;
	type = ixs_file_type(file);
	if (type != IXS_FILE_DATA) {
		ixs_count(payer, counters[type], 1);
		return;
	}
	slot = slot_for(payer->cpu, file.sb);
	if (READ_ONCE(slot->data_sb) != file.sb && S_ISREG(file.inode->i_mode))
		ixs_slot_holds_data(&payer->cpu->slots, slot);
	ixs_count_data(payer, slot, way, bytes);
}

void ixs_count_on(const struct ixs_payer *payer, struct super_block *sb, enum ixstat_counter counter)
{
	ixs_count_in_slot(payer, slot_for(payer->cpu, sb), counter);
}
