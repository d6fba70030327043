// SPDX-License-Identifier: GPL-2.0-only
/* Recordings with mutated frames and valid checksums, and moving through one in top. */
#include "cli/cli.h"
#include "cmd/top/terminal.h"
#include "cmd/top/top.h"
#include "exercise.h"
#include "fake/module.h"
#include "fake/snapshot.h"
#include "harness.h"
#include "lib/text.h"
#include "record/sample.h"

#define EPOCH_NS	(1798761600 * NS_PER_SECOND)
#define RUN_SAMPLE	"tests/lib/samples/v1-run.ixs"

static struct options options;
static struct screen screen;
static struct feed feed;

/* Nothing is recorded in the @gap seconds after the tenth. */
static const char *record(uint64_t seconds, uint64_t gap)
{
	struct module module = { .kinds = STANDING_KINDS | BIT(IXSTAT_KIND_SYSCALL), .whole = true };
	struct sampler sampler = {};
	struct ledger ledger = {};
	struct writer writer;

	begin_recording(&writer, RECORDING_OF_NODE);
	random_load(NS_PER_SECOND / 2, (struct random_workload){ .seed = 1, .threads = 3, .churn = true });
	for (uint64_t second = 0; second <= seconds; second++) {
		uint64_t ns = (second + (second > 10 ? gap : 0)) * NS_PER_SECOND + any_number() % 1000000;
		struct sample_head head = {
			.moment = { "node7", EPOCH_NS + ns, 0 },
			.clock_ns = ns,
			.interval_ns = NS_PER_SECOND,
			.kinds = module.kinds,
		};

		random_tick(NS_PER_SECOND + ns);
		module_read(&module, &ledger);
		head.meta = ledger.meta;
		sampler_write(&sampler, &writer, &head, &ledger);
		ledger_settle(&ledger);
	}
	sampler_free(&sampler);
	ledger_free(&ledger);
	return end_recording(&writer);
}

static void start_top(const char *path, const char *interval)
{
	static bool started;

	options_parse(&options, 3 + !!interval,
			(char *[]){ "top", "-f", (char *)path, (char *)interval, NULL }, "process");
	if (!started) {
		text_init();
		or_exit(terminal_start("vt100", fopen("/dev/null", "w")));
		resize_term(24, 100);
	}
	started = true;
	screen = (struct screen){};
	feed_open(&feed, &options.origin, options.interval_ns);
	browser_open(&screen.browser, &options, &feed);
	browser_update(&screen.browser);
	feed_read(&feed, &screen.browser.selection);
	screen.browser.stale = true;
}

static void stop_top(void)
{
	browser_close(&screen.browser);
	feed_close(&feed);
	options_free(&options);
}

/* Returns the second that is shown then. */
static uint64_t press(const char *keys)
{
	while (*keys)
		screen_press(&screen, *keys++);
	screen_draw(&screen);
	return (feed.source.moment.wall_ns - EPOCH_NS) / NS_PER_SECOND;
}

static char *screenshot(void)
{
	char *text = must(calloc(LINES, COLS + 1)), *at = text;

	for (int y = 0; y < LINES; y++)
		for (int x = 0; x < COLS; x++)
			*at++ = (char)mvwinch(newscr, y, x) ?: ' ';
	return text;
}

TEST(keys_move_in_time)
{
	start_top(record(200, 0), NULL);
	EXPECT_EQ(1U, press(""));
	EXPECT_EQ(1U, press("["));
	EXPECT_EQ(3U, press("]]"));
	EXPECT_EQ(2U, press("["));
	EXPECT_EQ(122U, press("}}"));
	EXPECT_EQ(62U, press("{"));
	EXPECT_FALSE(feed.at_end);
	EXPECT_EQ(200U, press(")"));
	EXPECT_TRUE(feed.at_end && feed.ready);
	EXPECT_EQ(200U, press("]}"));
	EXPECT_EQ(199U, press("["));
	EXPECT_EQ(1U, press("("));
	EXPECT_EQ(200U, press("e"));
	EXPECT_EQ(1U, press("b"));
	stop_top();

	start_top(record(200, 0), "5");
	EXPECT_EQ(75U, press("]]}"));
	EXPECT_EQ(70U, press("["));
	EXPECT_EQ(5U, (screen.browser.report.interval_ns + NS_PER_SECOND / 2) / NS_PER_SECOND);
}

TEST(keys_cross_a_time_without_samples)
{
	start_top(record(20, 1000), NULL);
	EXPECT_EQ(10U, press("}"));
	EXPECT_EQ(1011U, press("}"));
	EXPECT_EQ(10U, press("["));
}

/* With the trends, which need the intervals before. */
TEST(a_jump_shows_what_playing_does)
{
	char *played, *jumped;

	start_top(record(130, 0), NULL);
	press("6w");
	for (uint64_t second = 1; second < 121;)
		second = press("]");
	played = screenshot();
	EXPECT_EQ(121U, press("b}}"));
	jumped = screenshot();
	EXPECT_STREQ(played, jumped);
	EXPECT_NE(NULL, strstr(played, "2027-01-01 00:02:01"));
	EXPECT_NE(NULL, strstr(played, "busy"));
	free(played);
	free(jumped);
}

/* The sanitizers find any fault. The first frame stays sound, so that top starts. */
TEST(a_node_recording_with_mutated_frames)
{
	const char *sound = record(7, 0);
	int rejected = 0;

	discard_warnings();
	for (int round = 0; round < 700; round++) {
		const char *path = mutated(sound, round % 4 == 0);
		struct player player;

		rejected += !exercise_recording(path, round);
		ASSERT_TRUE(player_open(&player, path));
		if (round % 4 == 0 && player_go(&player, 0, NULL) && player_has_more(&player, UINT64_MAX)) {
			start_top(path, round % 8 ? NULL : "2");
			for (const char *key = "]4h}e6w[{b9"; *key; key++)
				press((char[]){ *key, '\0' });
			stop_top();
		}
		player_close(&player);
		forget_file(path);
	}
	EXPECT_LT(100, rejected);
	EXPECT_GT(600, rejected);
}

TEST(a_run_recording_with_mutated_frames)
{
	int rejected = 0;

	discard_warnings();
	ASSERT_TRUE(exercise_recording(RUN_SAMPLE, 0));
	for (int round = 0; round < 200; round++) {
		const char *path = mutated(RUN_SAMPLE, true);

		rejected += !exercise_recording(path, round);
		forget_file(path);
	}
	EXPECT_LT(20, rejected);
	EXPECT_GT(180, rejected);
}
