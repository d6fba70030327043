// SPDX-License-Identifier: GPL-2.0-only
#include "probes/file.h"

static struct ixs_slot *slot_for(const struct ixs_target *target, struct super_block *sb)
{
	return ixs_slot_for(&target->cpu->slots, target->identity, sb);
}

void ixs_count_io(const struct ixs_target *target, struct ixs_file file, int way, unsigned long bytes)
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

	if (!excess && ixs_count_io_quickly(target, file, way, bytes))
		return;
	type = ixs_file_type(file);
	if (type != IXS_FILE_DATA) {
		ixs_count(target, counters[type], 1);
		return;
	}
	slot = slot_for(target, file.sb);
	if (READ_ONCE(slot->data_sb) != file.sb && S_ISREG(file.inode->i_mode))
		ixs_slot_holds_data(&target->cpu->slots, slot);
	ixs_count_data(target, slot, way, bytes - excess);
	ixs_add_to_task(target, volume, excess);
	ixs_add(&slot->counts.of[volume], excess);
}

void ixs_count_on(const struct ixs_target *target, struct super_block *sb, enum ixstat_counter counter)
{
	ixs_count_in_slot(target, slot_for(target, sb), counter);
}

void ixs_count_bytes_on(const struct ixs_target *target, struct super_block *sb,
			enum ixstat_counter counter, u64 bytes)
{
	ixs_add_to_task(target, counter, bytes);
	ixs_add(&slot_for(target, sb)->counts.of[counter], bytes);
}
