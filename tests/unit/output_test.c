// SPDX-License-Identifier: GPL-2.0-only
/* The three formats, and the text and numbers in them. */
#include <json-c/json.h>

#include "fake/snapshot.h"
#include "harness.h"
#include "lib/text.h"
#include "output/jsonl.h"
#include "output/layout.h"

FIXTURE(output) {
	struct ledger ledger;
};

FIXTURE_SETUP(output)
{
	setenv("LC_ALL", "C.UTF-8", 1);
	next_snapshot(&self->ledger);
}

FIXTURE_TEARDOWN(output)
{
	ledger_free(&self->ledger);
}

TEST_F(output, the_default_table)
{
	struct row busy = cpu_row(12, 2468000);

	busy.counts.of[IXSTAT_XCAL] = 1;
	busy.counts.measured &= ~BIT(IXSTAT_RESCHED);
	put_row(&self->ledger, cpu_row(0, 10));
	put_row(&self->ledger, busy);
	EXPECT_STREQ("01:02:03  per second\n"
		     " CPU   csw  icsw  migr  xcal resch  wake syscl reads smlrd write smlwr\n"
		     "   0     5     0     0     0     0     0     0     0     0     0     0\n"
		     "  12 1.23M     0     0   0.5     -     0     0     0     0     0     0\n"
		     " all 1.23M     0     0   0.5     0     0     0     0     0     0     0\n",
		     printed(&self->ledger, PERIOD_INTERVAL, ""));
	EXPECT_STREQ("01:02:03  totals since load, 2 s ago\n CPU   csw\n   0    10\n",
		     printed(&self->ledger, PERIOD_SINCE_LOAD, "-P 0 -o cpu,csw"));
	EXPECT_STREQ("Average:  per second, over 2.0 s\n CPU   csw\n   0     5\n",
		     printed(&self->ledger, PERIOD_AVERAGE, "-P 0 -o cpu,csw"));
}

TEST_F(output, programs_get_exact_counts)
{
	struct row row = process_row(9, 42, "solver", UINT64_MAX);

	row.counts.sizes[WRITE_SIZES][0] = 1;
	row.counts.sizes[WRITE_SIZES][13] = 20;
	put_row(&self->ledger, row);
	EXPECT_STREQ("{\"host\":\"node7\",\"time\":\"1970-01-02T01:02:03.045Z\","
		     "\"interval_ns\":2000000000,\"rows\":[{\"pid\":42,"
		     "\"csw\":18446744073709551615,\"opens\":null,"
		     "\"write_sizes\":{\"0\":1,\"4096\":20}}]}\n",
		     printed(&self->ledger, PERIOD_INTERVAL,
			     "--by process --json -o pid,csw,opens,write_sizes"));
	EXPECT_STREQ("host,time,interval_ns,pid,csw,opens,write_sizes\n"
		     "node7,1970-01-02T01:02:03.045Z,2000000000,42,18446744073709551615,-,"
		     "\"0:1,4096:20\"\n",
		     printed(&self->ledger, PERIOD_INTERVAL,
			     "--by process --csv -o pid,csw,opens,write_sizes"));
}

static const struct {
	const char *name, *table, *csv, *json;
} odd_names[] = {
	{ "a) R 1 (b", "a) R 1 (b", "a) R 1 (b", "a) R 1 (b" },
	{ "x\ny", "x\\x0ay", "x\\x0ay", "x\\ny" },
	{ "q\"\\,", "q\"\\x5c,", "\"q\"\"\\,\"", "q\\\"\\\\," },
	{ "=1+1", "=1+1", "'=1+1", "=1+1" },
	{ " @sum", " @sum", "' @sum", " @sum" },
	{ "\033[2J\x7f", "\\x1b[2J\\x7f", "\\x1b[2J\\x7f", "\\u001b[2J\\\\x7f" },
	{ "\xc2\x9b", "\\xc2\\x9b", "\\xc2\\x9b", "\\\\xc2\\\\x9b" },
	{ "\xe2\x80\xae", "\\xe2\\x80\\xae", "\xe2\x80\xae", "\xe2\x80\xae" },
	{ "日本\xe8\xaa", "日本\\xe8\\xaa", "日本\\xe8\\xaa", "日本\\\\xe8\\\\xaa" },
};

static bool ends_with(const char *text, const char *before, const char *middle, const char *after)
{
	char end[128];
	size_t length = snprintf(end, sizeof(end), "%s%s%s", before, middle, after);

	return strlen(text) >= length && !strcmp(text + strlen(text) - length, end);
}

TEST_F(output, odd_names_stay_text)
{
	for (size_t i = 0; i < ARRAY_SIZE(odd_names); i++) {
		const struct ledger *ledger = &self->ledger;

		put_row(&self->ledger, process_row(1, 1, odd_names[i].name, 1));
		EXPECT_TRUE(ends_with(printed(ledger, PERIOD_INTERVAL, "-p 1 -o comm"), "\n",
				      odd_names[i].table, "\n"));
		EXPECT_TRUE(ends_with(printed(ledger, PERIOD_INTERVAL, "-p 1 -o comm --csv"), "0,",
				      odd_names[i].csv, "\n"));
		EXPECT_TRUE(ends_with(printed(ledger, PERIOD_INTERVAL, "-p 1 -o comm --json"), ":\"",
				      odd_names[i].json, "\"}]}\n"));
	}
}

static struct row any_row(enum ixstat_kind kind, uint64_t serial)
{
	struct row row = process_row(serial, any_number() % 4194304, "", 1);

	row.label.kind = kind;
	row.label.tid = any_number() % 4194304;
	row.label.cpu = serial * 81;
	for (size_t i = any_number() % COMM_SIZE; i--;)
		row.label.comm[i] = (char)(1 + any_number() % 255);
	for (int i = 1; i < IXSTAT_NR_COUNTERS; i++)
		row.counts.of[i] = any_number() >> 7;
	return row;
}

static bool any_line_is_wider(const char *text, size_t width)
{
	for (; *text; text += strcspn(text, "\n") + 1)
		if (strcspn(text, "\n") > width)
			return true;
	return false;
}

/* The last number of a line ends where the last heading of a number does. */
static bool is_aligned(const char *table)
{
	const char *line = strchr(table, '\n') + 1;
	size_t edge = strstr(line, "smlwr") + 5 - line;

	for (; *line; line = strchr(line, '\n') + 1)
		if (line[edge - 1] == ' ' || line[edge - 6] != ' ' || line[edge] > ' ')
			return false;
	return true;
}

TEST_F(output, every_view_stays_aligned_in_80_columns)
{
	static const char *const views[] = { "", "--by task", "--by process", "--by command" };

	setenv("LC_ALL", "C", 1);
	for (uint64_t serial = 1; serial <= 100; serial++)
		put_row(&self->ledger, any_row(IXSTAT_KIND_CPU + serial % 3, serial));
	for (size_t i = 0; i < 2 * ARRAY_SIZE(views); i++) {
		const char *table = printed(&self->ledger, i % 2, views[i / 2]);

		EXPECT_LT(30 * 70, strlen(table));
		EXPECT_FALSE(any_line_is_wider(table, 80));
		EXPECT_TRUE(is_aligned(table));
	}
}

TEST_F(output, wide_views_fit_and_average_the_cpus)
{
	struct row busy = cpu_row(0, 0), idle = cpu_row(1, 0);

	busy.counts.measured = UINT64_MAX;
	busy.counts.of[IXSTAT_USR_NS] = 1950000000;
	busy.counts.of[IXSTAT_SYS_NS] = 50000000;
	idle.counts.measured = UINT64_MAX;
	idle.counts.of[IXSTAT_IDLE_NS] = 2 * NS_PER_SECOND;
	put_row(&self->ledger, busy);
	put_row(&self->ledger, idle);
	EXPECT_STREQ("01:02:03  per second, times in percent\n"
		     " CPU   usr   sys   idl\n"
		     "   0    98   2.5     0\n"
		     "   1     0     0   100\n"
		     " all    49   1.3    50\n",
		     printed(&self->ledger, PERIOD_INTERVAL, "-o cpu,usr,sys,idl"));
	EXPECT_TRUE(ends_with(printed(&self->ledger, PERIOD_SINCE_LOAD, "-o cpu,usr,sys,idl"), "\n",
			      " all  2.0s  50ms  2.0s", "\n"));
	EXPECT_FALSE(any_line_is_wider(printed(&self->ledger, PERIOD_INTERVAL, "-w"), 80));
}

TEST_F(output, a_herd_shows_as_its_size)
{
	struct row row = process_row(1, 7, "pool", 1);

	row.counts.measured = UINT64_MAX;
	row.counts.of[IXSTAT_HERDS] = 1000;
	row.counts.of[IXSTAT_HERD_WOKEN] = 63990;
	put_row(&self->ledger, row);
	EXPECT_STREQ("01:02:03  per second\nherds herd\n  500   64\n",
		     printed(&self->ledger, PERIOD_INTERVAL, "-p 7 -o herds,herd"));
	EXPECT_FALSE(any_line_is_wider(printed(&self->ledger, PERIOD_INTERVAL, "-p 7 -w"), 80));
}

TEST_F(output, the_states_read_like_prstat)
{
	struct row row = process_row(1, 4242, "solver", 1);

	row.counts.measured = UINT64_MAX;
	row.counts.of[IXSTAT_USR_NS] = 400000000;
	row.counts.of[IXSTAT_LAT_NS] = 1000000000;
	row.counts.of[IXSTAT_THR_NS] = 900000000;
	row.counts.of[IXSTAT_SLP_NS] = 600000000;
	put_row(&self->ledger, row);
	EXPECT_STREQ("01:02:03  per second, times in percent\n"
		     " PID   usr   sys   lat   lck   io   flt   ipc   slp  thr  flk herds herd COMMAND\n"
		     "4242    20     0    50     0    0     0     0    30   45    0     0    0 solver\n",
		     printed(&self->ledger, PERIOD_INTERVAL, "-p 4242 -w"));
	EXPECT_STREQ("01:02:03  totals since load, 2 s ago\n"
		     "    PID   usr   sys   lat   lck    io   flt   ipc   slp   thr   flk COMMAND\n"
		     "   4242 400ms     0  1.0s     0     0     0     0 600ms 900ms     0 solver\n",
		     printed(&self->ledger, PERIOD_SINCE_LOAD, "-p 4242 -w"));
}

TEST_F(output, a_hung_row_says_why_it_is_there)
{
	struct row row = process_row(1, 7, "cat", 0);

	row.counts.measured |= WAIT_COUNTERS;
	row.counts.of[IXSTAT_IO_NS] = 2 * NS_PER_SECOND;
	put_row(&self->ledger, row);
	EXPECT_STREQ("01:02:03  per second, times in percent\n"
		     "    PID  blkd   csw  icsw  xcal  wake syscl reads smlrd write smlwr COMMAND\n"
		     "      7   100     0     0     0     0     0     0     0     0     0 cat\n",
		     printed(&self->ledger, PERIOD_INTERVAL, "--by process"));
	EXPECT_STREQ("01:02:03  per second\n    PID\n      7\n",
		     printed(&self->ledger, PERIOD_INTERVAL, "--by process -o pid"));
}

TEST_F(output, a_mount_has_its_sleeps)
{
	struct row row = mount_row(1, 5, "0:52", "nfs4", 400);

	row.label.mount = "/home";
	row.counts.measured = UINT64_MAX;
	row.counts.of[IXSTAT_WAITS] = 200;
	row.counts.of[IXSTAT_IO_NS] = 500000000;
	row.counts.sizes[SLEEPS][9] = 100;
	row.counts.sizes[SLEEPS][11] = 97;
	row.counts.sizes[SLEEPS][17] = 3;
	put_row(&self->ledger, cgroup_row(1, 0, "/slurm/uid_0/job_211", 0));
	put_row(&self->ledger, row);
	setenv("LC_ALL", "C", 1);
	EXPECT_STREQ("01:02:03  per second, times in percent\n"
		     "JOB          MOUNT   calls waits    io   flk   flt   p50   p99 rbyte wbyte paged\n"
		     "slurm:211    /home     200   100    25     0     0 256us  66ms     0     0     0\n"
		     "    time>= sleeps\n"
		     "     256us     50 ###########################\n"
		     "     1.0ms     49 ##########################\n"
		     "      66ms      2 #\n",
		     printed(&self->ledger, PERIOD_INTERVAL, "--by job,mount -w --sizes"));
	EXPECT_NE(NULL, strstr(printed(&self->ledger, PERIOD_INTERVAL, "--by mount --json -o sleeps,p50,p99"),
			       "{\"sleeps_us\":{\"256\":100,\"1024\":97,\"65536\":3},"
			       "\"sleep_p50_ns\":256000,\"sleep_p99_ns\":65536000}"));
	/* On a mount that hangs, no sleep ends. */
	ledger_settle(&self->ledger);
	next_snapshot(&self->ledger);
	row.counts.of[IXSTAT_IO_NS] *= 2;
	put_row(&self->ledger, row);
	EXPECT_ROWS("-,-", "--by mount -o p50,p99");
	row.counts.measured = FILE_CALLS;
	row.counts.of[IXSTAT_READS]++;
	put_row(&self->ledger, row);
	EXPECT_ROWS("-,-,-", "--by mount -o sleeps,p50,p99");
}

static void put_sizes(struct ledger *ledger)
{
	struct row row = process_row(1, 7, "logger", 2);

	row.counts.sizes[WRITE_SIZES][1] = 1000;
	row.counts.sizes[WRITE_SIZES][13] = 1;
	row.counts.sizes[READ_SIZES][13] = 250;
	row.counts.sizes[READ_SIZES][31] = 2;
	put_row(ledger, row);
	put_row(ledger, process_row(2, 8, "quiet", 1));
}

TEST_F(output, sizes_are_drawn_under_their_row)
{
	put_sizes(&self->ledger);
	setenv("LC_ALL", "C", 1);
	EXPECT_STREQ("\nCOMMAND\nlogger\n"
		     "    size>=  reads                             writes\n"
		     "        1B                                      1000 ###########################\n"
		     "      4KiB    250 #######                          1 #\n"
		     "      1GiB      2 #\n"
		     "quiet\n",
		     strchr(printed(&self->ledger, PERIOD_SINCE_LOAD, "--sizes -o comm"), '\n'));
	setenv("LC_ALL", "C.UTF-8", 1);
	EXPECT_NE(NULL, strstr(printed(&self->ledger, PERIOD_INTERVAL, "--sizes"), " 125 ██████▊ "));
}

TEST_F(output, a_histogram_need_not_be_last)
{
	put_sizes(&self->ledger);
	EXPECT_STREQ("01:02:03  per second\n"
		     "wsizes            PID\n"
		     "1:1000,4096:1       7\n"
		     "none                8\n",
		     printed(&self->ledger, PERIOD_INTERVAL, "--by process -o write_sizes,pid"));
}

TEST_F(output, any_path_fits_in_every_view)
{
	static const char *const views[] = {
		"--by job", "--by user", "--by cgroup", "--by mount", "--by job,user",
		"--by job,mount", "--by user,mount", "--by job -w", "--by job,mount -w",
		"--by mount -w", "--by job,user,mount -w", "--by job,user -w",
	};
	char path[4096] = "/";

	setenv("LC_ALL", "C", 1);
	for (uint64_t id = 1; id <= 40; id++) {
		struct row cgroup, mount = mount_row(id, id, "0:52", "fuse.long-winded", 1);
		size_t length = 1 + any_number() % (sizeof(path) - 1);

		for (size_t i = 1; i < length; i++)
			path[i] = (char)(1 + any_number() % 255);
		path[length] = '\0';
		cgroup = cgroup_row(id, 0, path, 1);
		for (int i = 0; i < IXSTAT_NR_COUNTERS; i++) {
			cgroup.counts.of[i] += any_number() >> 8;
			mount.counts.of[i] += any_number() >> 8;
		}
		put_row(&self->ledger, cgroup);
		put_row(&self->ledger, mount);
	}
	for (size_t i = 0; i < 2 * ARRAY_SIZE(views); i++) {
		const char *line = strchr(printed(&self->ledger, i % 2, views[i / 2]), '\n') + 1;
		size_t width = strcspn(line, "\n");

		EXPECT_GE(80, width);
		for (; *line; line += width + 1)
			ASSERT_EQ(width, strcspn(line, "\n\033\r"));
	}
}

TEST_F(output, any_name_makes_strict_json)
{
	struct json_tokener *parser = json_tokener_new();
	struct json_object *parsed;

	for (uint64_t serial = 1; serial <= 2000; serial++)
		put_row(&self->ledger, any_row(IXSTAT_KIND_PROCESS, serial));
	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	parsed = json_tokener_parse_ex(parser,
				       printed(&self->ledger, PERIOD_INTERVAL, "-p ALL --json"), -1);
	ASSERT_NE(NULL, parsed);
	EXPECT_EQ(2000, json_object_array_length(json_object_object_get(parsed, "rows")));
	json_object_put(parsed);
	json_tokener_free(parser);
}

static double read_back(const char *text)
{
	char *prefix;
	double value = strtod(text, &prefix);

	for (const char *p = "kMGTPE"; *prefix && p[0]; p++) {
		value *= 1000;
		if (*p == *prefix)
			break;
	}
	return value;
}

TEST(counts_keep_three_digits_in_five_characters)
{
	static const uint64_t edges[] = { 0, 99999, 100000, 999499, 999500, 9995000, UINT64_MAX };
	char text[NUMBER_SIZE];

	for (size_t i = 0; i < 100000; i++) {
		uint64_t count = i < ARRAY_SIZE(edges) ? edges[i] : any_number();
		double slack = count < 100000 ? 0 : 0.0051 * (double)count;

		ASSERT_GE(5, format_count(text, count));
		ASSERT_TRUE(read_back(text) >= (double)count - slack);
		ASSERT_TRUE(read_back(text) <= (double)count + slack);
		format_number(text, count);
		ASSERT_EQ(count, strtoull(text, NULL, 10));
	}
}

TEST(a_rate_is_zero_only_if_nothing_happened)
{
	char text[NUMBER_SIZE];

	for (int i = 0; i < 100000; i++) {
		uint64_t count = any_number();

		ASSERT_GE(5, format_rate(text, count, any_number() | 1));
		ASSERT_EQ(!count, !strcmp(text, "0") || !strcmp(text, "0.0"));
	}
	format_rate(text, 3, NS_PER_SECOND / 4);
	EXPECT_STREQ("12", text);
}

TEST(times_keep_to_five_characters)
{
	char text[NUMBER_SIZE];

	for (int i = 0; i < 100000; i++) {
		ASSERT_GE(5, format_duration(text, any_number()));
		ASSERT_GE(5, format_percent(text, any_number(), any_number() | 1));
	}
	format_duration(text, 1020 * NS_PER_SECOND);
	EXPECT_STREQ("17min", text);
}

TEST(fixed_columns_line_up_and_names_fit)
{
	static const struct layout_column fixed[] = {
		{ "KIND", 6, LAYOUT_WORD }, { "calls", 5, LAYOUT_NUMBER }, { "", 1, LAYOUT_MARK },
		{ "FILE", 0, LAYOUT_PATH }, { "", 0, LAYOUT_NOTE }, {}
	};
	size_t size;
	char *text;
	struct layout table = { open_memstream(&text, &size), fixed, 26 };

	layout_headings(&table);
	layout_row(&table, "read", "12", "~", "/a\033", "");
	layout_row(&table, "write", "123456", "", "/a/very/long/path", " (gone)");
	layout_row(&table, "all");
	fclose(table.file);
	EXPECT_STREQ("KIND   calls  FILE\n"
		     "read      12~ /a\\x1b\n"
		     "write  123456  +ath (gone)\n"
		     "all\n", text);
	free(text);
}

TEST(json_escapes_each_ascii_byte_as_json_c_does)
{
	for (char byte = 1; byte < 0x7f; byte++) {
		struct json_object *string = json_object_new_string((char[]){ 'a', byte, '\0' });
		size_t size;
		char *text;
		struct jsonl json = { .file = open_memstream(&text, &size) };

		jsonl_text(&json, NULL, json_object_get_string(string));
		fclose(json.file);
		EXPECT_STREQ(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE), text);
		json_object_put(string);
		free(text);
	}
}
