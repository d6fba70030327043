/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The memory that a profile's files may take. It is counted in fixed prices, and not
 * asked of malloc, so that a recording is folded just as its run was. For that reason a change
 * of price also changes how older recordings fold.
 */
#ifndef IXSTAT_ROOM_H
#define IXSTAT_ROOM_H

#include <stdbool.h>
#include <stdint.h>

/* Each covers malloc's headers, the indexes, and what the report needs later. Names come on top. */
#define PLACE_BYTES	128
#define FILE_BYTES	224
#define MISS_USE_BYTES	320
#define USE_BYTES	1024

struct room {
	uint64_t bytes, max_bytes;
	uint64_t uses, max_uses;
};

/*
 * Returns whether a row of this level fits. Files are of level 0, and get three quarters of the
 * bytes. A file's directory is of level 1, the one above of level 2, and so on. Each level
 * gets half of what those before it leave, so that many directories cannot crowd out their parent.
 */
static inline bool room_allows(const struct room *room, unsigned int level)
{
	uint64_t spare_uses = room->max_uses / 4 + 8;

	level = level < 63 ? level : 63;
	return room->bytes < room->max_bytes - (room->max_bytes / 4 >> level) &&
	       room->uses < room->max_uses + spare_uses - (spare_uses >> level);
}

#endif
