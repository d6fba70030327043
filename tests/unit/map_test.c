// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"
#include "lib/map.h"
#include "lib/util.h"
#include "lib/words.h"

#define KEYS	2000

TEST(it_agrees_with_an_array)
{
	MAP(uint32_t, uint64_t) map = {};
	/* For each key, the step at which it was added, and where its value is. */
	static uint64_t added[KEYS], *place[KEYS];
	uint64_t *value, last = 0;
	size_t count = 0;

	srand48(1);
	for (uint64_t step = 1; step <= 50000; step++) {
		uint32_t key = lrand48() % KEYS;

		ASSERT_EQ(place[key], map_find(&map, key));
		count -= !!place[key];
		if (lrand48() % 3) {
			place[key] = map_at(&map, key);
			ASSERT_EQ(added[key], *place[key]);
			added[key] = added[key] ?: step;
			*place[key] = added[key];
			count++;
		} else {
			map_remove(&map, place[key]);
			place[key] = NULL;
			added[key] = 0;
		}
		ASSERT_EQ(count, map_count(&map));
	}
	map_for_each(value, &map) {
		ASSERT_EQ(place[map_key(&map, value)], value);
		ASSERT_GT(*value, last);
		last = *value;
		count--;
	}
	EXPECT_EQ(0, count);
	map_free(&map);
	EXPECT_EQ(NULL, map_find(&map, 1));
}

TEST(a_text_is_copied_and_a_loop_may_remove)
{
	MAP(const char *, int) map = {};
	int *value;

	for (int i = 0; i < KEYS; i++) {
		struct words key = number_words(i);

		*map_at(&map, key.text) = i;
	}
	map_for_each(value, &map) {
		ASSERT_EQ(*value, strtol(map_key(&map, value), NULL, 10));
		if (*value % 2)
			map_remove(&map, value);
	}
	EXPECT_EQ(KEYS / 2, map_count(&map));
	EXPECT_EQ(NULL, map_find(&map, "11"));
	EXPECT_EQ(NULL, map_find(&map, ""));
	EXPECT_EQ(12, *map_at(&map, "12"));
	map_free(&map);
}

/* Each key is allocated at its exact size, so the sanitizer sees a read past its end. */
TEST(every_byte_and_the_length_are_part_of_a_key)
{
	MAP(struct map_bytes, int) map = {};
	MAP(unsigned int, bool) hashes = {};
	size_t count = 0;

	for (size_t size = 1; size <= 40; size++) {
		for (size_t one = 0; one <= size; one++) {
			char *key = must(calloc(size, 1));

			if (one < size)
				key[one] = 1;
			ASSERT_EQ(0, (*map_at(&map, ((struct map_bytes){ key, size })))++);
			map_at(&hashes, map_hash(0, key, size));
			count++;
			free(key);
		}
	}
	/* The hash is seeded at random, so a few may collide by chance. */
	EXPECT_GE(map_count(&hashes), count - 3);
	map_free(&hashes);
	map_free(&map);
}
