/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds what an address belongs to. Ranges that overlap are not all found. */
#ifndef IXSTAT_RANGES_H
#define IXSTAT_RANGES_H

#include "lib/buffer.h"

struct range {
	uint64_t start, end;
	void *item;
};

/* All zeros is an empty set. */
struct ranges {
	struct buffer all;
	size_t sorted;	/* how many, from the first */
};

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, void *item);
const struct range *ranges_find(struct ranges *ranges, uint64_t address);

#endif
