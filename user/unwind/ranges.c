// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/ranges.h"

#define MAX_UNSORTED	128

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, void *item)
{
	if (start < end)
		buffer_add(&ranges->all, &(struct range){ start, end, item }, sizeof(struct range));
}

static int by_start(const void *a, const void *b)
{
	return compare_numbers(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static int by_address(const void *key, const void *element)
{
	const struct range *range = element;
	uint64_t address = *(const uint64_t *)key;

	return address < range->start ? -1 : address >= range->end;
}

const struct range *ranges_find(struct ranges *ranges, uint64_t address)
{
	struct range *all = (struct range *)ranges->all.data;
	size_t count = ranges->all.size / sizeof(*all);

	if (count - ranges->sorted > MAX_UNSORTED) {
		qsort(all, count, sizeof(*all), by_start);
		ranges->sorted = count;
	}
	while (count-- > ranges->sorted)
		if (!by_address(&address, &all[count]))
			return &all[count];
	return ranges->sorted ? bsearch(&address, all, ranges->sorted, sizeof(*all), by_address) : NULL;
}
