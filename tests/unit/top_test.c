// SPDX-License-Identifier: GPL-2.0-only
/* ixstat top on fake snapshots, drawing into a terminal that is not shown. */
#include "cli/cli.h"
#include "cmd/top/terminal.h"
#include "cmd/top/top.h"
#include "fake/snapshot.h"
#include "harness.h"
#include "lib/text.h"

static struct options options;
static struct screen screen;
static struct feed feed;

static void start(size_t top)
{
	text_init();
	options_parse(&options, 1, (char *[]){ "top", NULL }, "process");
	options.selection.top = top;
	or_exit(terminal_start("vt100", fopen("/dev/null", "w")));
	resize_term(24, 80);
	browser_open(&screen.browser, &options, &feed);
	browser_update(&screen.browser);
	next_snapshot(&feed.source.ledger);
}

static void begin_interval(void)
{
	ledger_settle(&feed.source.ledger);
	next_snapshot(&feed.source.ledger);
}

static void put(uint32_t pid, const char *comm, uint64_t csw)
{
	put_row(&feed.source.ledger, process_row(pid, pid, comm, csw));
}

static void end_interval(void)
{
	history_add(&feed.history, &feed.source.ledger, &screen.browser.selection);
	feed.ready = true;
	screen.browser.stale = true;
	screen_draw(&screen);
}

static void press(const char *keys)
{
	while (*keys)
		screen_press(&screen, *keys++);
	screen_draw(&screen);
}

static const struct row *selected(void)
{
	return browser_selected(&screen.browser);
}

static struct trend selected_trend(void)
{
	struct trend trend = { .row = selected() };

	history_trends(&feed.history, &screen.browser.selection, column_find("csw"), &trend, 1);
	return trend;
}

TEST(a_view_has_its_past_at_once)
{
	start(0);
	for (uint64_t i = 1; i <= 3; i++) {
		begin_interval();
		put(1, "twin", i * i * 10);
		put(2, "twin", i);
		put(3, "other", i);
		end_interval();
	}
	press("7");
	EXPECT_STREQ("twin", selected()->label.comm);
	EXPECT_EQ(51, (int)selected_trend().rates[0]);
	EXPECT_EQ(31, (int)selected_trend().rates[1]);
	EXPECT_EQ(0, (int)selected_trend().rates[3]);
	press("\r");
	EXPECT_EQ(2U, screen.browser.rows.length);
	EXPECT_EQ(50, (int)selected_trend().rates[0]);
}

TEST(the_cursor_follows_its_row_and_shows_its_true_rate)
{
	/* The totals of three processes, and the rate of the second: first, beyond --top, idle. */
	static const uint64_t steps[][4] = {
		{ 30, 20, 10, 20 }, { 31, 70, 11, 50 }, { 90, 75, 90, 5 }, { 99, 75, 99, 0 },
	};

	start(2);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		begin_interval();
		for (uint32_t pid = 1; pid <= 3; pid++)
			put(pid, "worker", steps[i][pid - 1]);
		end_interval();
		press(i ? "" : "j");
		EXPECT_EQ(2U, selected()->label.pid);
		EXPECT_EQ(steps[i][3], selected()->counts.of[IXSTAT_CSW]);
	}
}

TEST(many_rows_shorten_the_history)
{
	size_t kept = 0;

	start(0);
	for (uint64_t i = 1; i <= 4; i++) {
		begin_interval();
		for (uint32_t pid = 1; pid <= HISTORY_ROWS / 3; pid++)
			put(pid, "worker", i);
		history_add(&feed.history, &feed.source.ledger, &screen.browser.selection);
	}
	for (int age = 0; age < HISTORY_LENGTH; age++)
		kept += feed.history.of[IXSTAT_KIND_PROCESS][age].length;
	EXPECT_EQ(HISTORY_ROWS / 3 * 3U, kept);
}

static void put_anything(uint32_t id)
{
	static const enum ixstat_kind kinds[] = {
		IXSTAT_KIND_CPU, IXSTAT_KIND_TASK, IXSTAT_KIND_PROCESS, IXSTAT_KIND_CGROUP,
		IXSTAT_KIND_MOUNT,
	};
	struct row row = process_row(id, id / 10, "", 0);

	row.label.kind = kinds[id % ARRAY_SIZE(kinds)];
	row.label.cpu = id;
	row.label.cgroup = id / 5;
	row.label.path = id % 2 ? "/docker/\033[2J/日本/a/long/way/down/from/the/root" : "/";
	row.label.dev = "0:1";
	row.label.fstype = "nfs4";
	for (int i = 0; i < COMM_SIZE - 1; i++)
		row.label.comm[i] = (char)any_number();
	for (int i = 0; i < NR_SLOTS; i++)
		row.counts.slots[i] = any_number();
	put_row(&feed.source.ledger, row);
}

/* The sanitizers find any fault. */
TEST(any_keys_at_any_size)
{
	unsigned short state[3] = {};

	start(0);
	for (int round = 0; round < 3000; round++) {
		const struct binding *binding = &bindings[nrand48(state) % nr_bindings];

		if (round % 20 == 0) {
			resize_term(1 + (int)(nrand48(state) % 30), 1 + (int)(nrand48(state) % 130));
			begin_interval();
			for (long rows = nrand48(state) % 60; rows; rows--)
				put_anything(1 + nrand48(state) % 100);
			end_interval();
		}
		screen_press(&screen, round % 9 ? binding->keys[0] : '1' + (int)(nrand48(state) % 9));
		screen_draw(&screen);
	}
}
