// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <sys/sysmacros.h>

#include "harness.h"
#include "lib/mountinfo.h"
#include "lib/parse.h"
#include "lib/util.h"
#include "lib/words.h"

#define ROUNDS	5000

struct spelling {
	const char *text;
	uint64_t value;
};

static uint64_t random_below(uint64_t end)
{
	return ((uint64_t)lrand48() << 31 | lrand48()) % end;
}

/* With or without a space before it, and in any letter case. */
static struct words as_typed(const char *unit)
{
	struct words words = format_words("%s%s", *unit && random_below(2) ? " " : "", unit);

	for (char *at = words.text; *at; at++)
		*at = (char)(random_below(2) ? toupper(*at) : tolower(*at));
	return words;
}

TEST(a_size_is_its_number_times_its_unit)
{
	static const struct spelling units[] = {
		{ "", 1 }, { "B", 1 }, { "bytes", 1 }, { "K", 1024 }, { "MB", 1000000 }, { "M", 1048576 },
		{ "GB", 1000000000 }, { "TB", 1000000000000 }, { "KiB", 1024 }, { "MiB", 1048576 },
		{ "Gi", 1073741824 }, { "TiB", 1099511627776 },
	};

	srand48(1);
	for (int round = 0; round < ROUNDS; round++) {
		const struct spelling *unit = &units[random_below(ARRAY_SIZE(units))];
		uintmax_t number = 1 + random_below(BIT(1 + random_below(60)));
		struct words text = format_words("%ju%s", number, as_typed(unit->text).text);
		bool fits = (long double)number * unit->value <= 0x1p53L;
		uint64_t bytes;

		if (number >= 1000 && number < 1000000 && round % 2)
			text = format_words("%ju,%03ju%s", number / 1000, number % 1000, unit->text);
		ASSERT_EQ(fits, parse_size("it", text.text, 1, &bytes))
			TH_LOG("%s", text.text);
		ASSERT_TRUE(!fits || bytes == number * unit->value)
			TH_LOG("%s", text.text);
	}
}

TEST(a_time_is_its_number_times_its_unit)
{
	static const struct spelling units[] = {
		{ "us", 1000 }, { "ms", 1000000 }, { "", 1000000000 }, { "s", 1000000000 },
		{ "seconds", 1000000000 }, { "m", 60000000000 }, { "min", 60000000000 },
		{ "h", 3600000000000 }, { "hours", 3600000000000 }, { "d", 86400000000000 },
	};

	srand48(2);
	for (int round = 0; round < ROUNDS; round++) {
		const struct spelling *unit = &units[random_below(ARRAY_SIZE(units))];
		uintmax_t thousandths = random_below(BIT(1 + random_below(25)));
		struct words text = format_words("%ju.%03ju%s", thousandths / 1000, thousandths % 1000,
						 as_typed(unit->text).text);
		struct when when;
		uint64_t ns;

		ASSERT_TRUE(parse_duration("it", text.text, 0, &ns))
			TH_LOG("%s", text.text);
		ASSERT_EQ(thousandths * (unit->value / 1000), ns);
		ASSERT_FALSE(parse_duration("it", text.text, ns + 1, &when.ns));
		ASSERT_TRUE(parse_when("it", format_words("+%s", text.text).text, &when));
		ASSERT_EQ(ns, when.ns);
	}
}

TEST(a_percentage_agrees_with_strtod)
{
	srand48(3);
	for (int round = 0; round < ROUNDS; round++) {
		struct words text = format_words("%.*f%%", round % 6, drand48() * 1000);
		double percent;

		ASSERT_TRUE(parse_percent("it", text.text, &percent));
		ASSERT_TRUE(percent == strtod(text.text, NULL));
	}
}

TEST(what_ixstat_prints_can_be_typed_back)
{
	srand48(4);
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t ns = random_below(BIT(1 + random_below(56))), back;

		ASSERT_TRUE(parse_duration("it", time_words(ns).text, 0, &back));
		ASSERT_LE(less(back, ns) + less(ns, back), ns / 20);
	}
}

TEST(any_text_is_read_within_its_bounds)
{
	static const char letters[] = "00112599..,, _'-+%kMmsidB\xff";

	srand48(5);
	for (int round = 0; round < 10 * ROUNDS; round++) {
		size_t length = random_below(round % 2 ? 6 : 30);
		char *text = must(calloc(length + 1, 1));
		const char *rest = text;
		uint64_t value;

		for (size_t i = 0; i < length; i++)
			text[i] = letters[random_below(sizeof(letters) - 1)];
		ASSERT_EQ(take_amount(&rest, &value), rest > text);
		ASSERT_TRUE(rest <= text + length);
		rest = text;
		ASSERT_EQ(take_duration(&rest, &value), rest > text);
		ASSERT_TRUE(rest <= text + length);
		free(text);
	}
}

TEST(mistakes_are_named)
{
	static const char *const mistakes[] = {
		"", ".", "-1", "+1", " 1", "1 ", "1e3", "0x10", "1X", "1,5", "1.2.3", "nan", "k", "1kk",
		"18446744073709551616", "99999999999T", "99999999d",
	};
	uint64_t value;
	double percent;

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		EXPECT_FALSE(parse_number("it", mistakes[i], 0, UINT64_MAX, &value) ||
			     parse_size("it", mistakes[i], 1, &value) ||
			     parse_duration("it", mistakes[i], 0, &value) ||
			     parse_percent("it", mistakes[i], &percent))
			TH_LOG("%s", mistakes[i]);
	}
	EXPECT_FALSE(parse_size("--size", "1.5G", 1, &value));
	EXPECT_STREQ("--size takes a size such as 500K, 64MiB or 1G, not '1.5G'", error_message());
	EXPECT_EQ(EXIT_USAGE, error_status());
}

TEST(a_prefix_alone_is_decimal_in_an_amount)
{
	const char *calls = "64M stats", *bytes = "64 MiB write_bytes";
	uint64_t value;

	EXPECT_TRUE(take_amount(&calls, &value) && value == 64000000);
	EXPECT_STREQ(" stats", calls);
	EXPECT_TRUE(take_amount(&bytes, &value) && value == 64 * BIT(20));
}

TEST(a_bare_number_takes_the_default_unit)
{
	uint64_t value;

	EXPECT_TRUE(parse_size("it", "16", BIT(20), &value) && value == BIT(24));
	EXPECT_TRUE(parse_size("it", "16 KiB", BIT(20), &value) && value == BIT(14));
	EXPECT_TRUE(parse_duration("it", ".5", 0, &value) && value == NS_PER_SECOND / 2);
	EXPECT_TRUE(parse_duration("it", "2.", 0, &value) && value == 2 * NS_PER_SECOND);
}

static struct list read_mounts(const char *text, size_t size)
{
	FILE *file = must(fmemopen((char *)text, size, "r"));
	struct list mounts = {};

	mountinfo_read(file, &mounts);
	fclose(file);
	return mounts;
}

TEST(a_line_of_mountinfo_is_unescaped_or_refused)
{
	static const char line[] = "36 35 98:7 /a\\134040 /b\\040c\\012 rw shared:1 master:2 - fuse.x  rw,memory\n";
	struct list mounts = read_mounts(line, strlen(line));
	const struct mount *mount;

	ASSERT_EQ(1, mounts.length);
	mount = mounts.items[0];
	EXPECT_TRUE(mount->id == 36 && mount->device == makedev(98, 7));
	EXPECT_STREQ("/a\\040", mount->root);
	EXPECT_STREQ("/b c\n", mount->target);
	EXPECT_STREQ("fuse.x", mount->type);
	EXPECT_STREQ("", mount->source);
	EXPECT_STREQ("rw,memory", mount->options);
	list_free(&mounts);
	for (size_t size = 1; size < strlen(line) - strlen("rw,memory\n"); size++)
		ASSERT_EQ(0, read_mounts(line, size).length);
}
