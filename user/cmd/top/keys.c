// SPDX-License-Identifier: GPL-2.0-only
/* One table says what each key does, and is the key list too. */
#include <limits.h>
#include <string.h>
#include <wchar.h>

#include "cmd/top/screen.h"
#include "cmd/top/terminal.h"
#include "cmd/top/seek.h"

#define DELETE	0x7f

const char *const tabs[NR_TABS] = {
	"cpu", "job", "user", "mount", "process", "task", "command", "cgroup", "syscall",
};

int current_tab(const struct screen *screen)
{
	for (int tab = 0; tab < NR_TABS; tab++)
		if (!strcmp(tabs[tab], screen->browser.levels[0].view->name))
			return tab;
	return -1;
}

static void next_view(struct screen *screen, int key)
{
	int tab = current_tab(screen);

	tab = key == '\t' ? tab + 1 : (tab < 0 ? 0 : tab) + NR_TABS - 1;
	browser_switch(&screen->browser, view_find(tabs[tab % NR_TABS]));
}

static void step(struct screen *screen, int key)
{
	browser_move(&screen->browser, key == -KEY_UP || key == 'k' ? -1 : 1);
}

static void turn_page(struct screen *screen, int key)
{
	browser_move(&screen->browser, key == -KEY_PPAGE ? -screen->page : screen->page);
}

static void to_last(struct screen *screen, int key UNUSED)
{
	browser_move(&screen->browser, INT_MAX);
}

static void to_first(struct screen *screen, int key UNUSED)
{
	screen->browser.level->following = false;
	screen->browser.stale = true;
}

static void sort(struct screen *screen, int key)
{
	browser_sort(&screen->browser, key == -KEY_LEFT || key == '<' ? -1 : 1);
}

static void enter(struct screen *screen, const struct view *view, const char *otherwise)
{
	if (view)
		browser_enter(&screen->browser, view);
	else
		screen->hint = otherwise;
}

static void show_parts(struct screen *screen, int key UNUSED)
{
	enter(screen, browser_parts(&screen->browser), "These rows have no smaller parts.");
}

static void show_mounts(struct screen *screen, int key UNUSED)
{
	enter(screen, browser_mounts(&screen->browser), "Select a job, user or cgroup first.");
}

static void show_calls(struct screen *screen, int key UNUSED)
{
	enter(screen, browser_calls(&screen->browser), "Select a process first.");
}

static void cut_filter(struct screen *screen, size_t length)
{
	screen->browser.level->filter[length] = '\0';
	to_first(screen, 0);
}

static void back(struct screen *screen, int key UNUSED)
{
	if (*screen->browser.level->filter)
		cut_filter(screen, 0);
	else
		browser_leave(&screen->browser);
}

static void toggle(struct screen *screen, int key)
{
	struct browser *browser = &screen->browser;

	browser->wide ^= key == 'w';
	browser->idle_too ^= key == 'a';
	browser->stale = true;
}

static void start_typing(struct screen *screen, int key UNUSED)
{
	screen->typing = true;
}

static void toggle_sizes(struct screen *screen, int key UNUSED)
{
	screen->sizes = !screen->sizes;
}

static void toggle_pause(struct screen *screen, int key UNUSED)
{
	screen->paused = !screen->paused;
}

static void seek(struct screen *screen, int key, int back_key, uint64_t ns)
{
	struct browser *browser = &screen->browser;

	if (!browser->feed->source.playback) {
		screen->hint = "Only a recording can move in time; see ixstat record.";
		return;
	}
	(key == back_key ? seek_back : seek_ahead)(browser->feed, &browser->selection, ns);
	browser->stale = true;
	screen->paused = true;
}

static void move_in_time(struct screen *screen, int key)
{
	if (key == '[' || key == ']')
		seek(screen, key, '[', 0);
	else
		seek(screen, key, '{', 60 * NS_PER_SECOND);
}

static void jump_in_time(struct screen *screen, int key)
{
	if (key == '(' || key == ')')
		seek(screen, key, '(', 3600 * NS_PER_SECOND);
	else
		seek(screen, key, 'b', UINT64_MAX);
}

static void redraw(struct screen *screen UNUSED, int key UNUSED)
{
	terminal_invalidate();
}

static void help(struct screen *screen, int key UNUSED)
{
	screen->helping = true;
}

static void quit(struct screen *screen, int key UNUSED)
{
	screen->done = true;
}

const struct binding bindings[] = {
	{ { '\t', -KEY_BTAB }, next_view, "1-9 Tab", "switch view" },
	{ { -KEY_LEFT, -KEY_RIGHT, '<', '>' }, sort, "Left Right < >",
	  "sort by another column, which the trend then shows" },
	{ { -KEY_UP, -KEY_DOWN, 'k', 'j' }, step, "Up Down k j", "select a row, and follow it" },
	{ { -KEY_PPAGE, -KEY_NPAGE }, turn_page, "PgUp PgDn", "a page at a time" },
	{ { -KEY_HOME, 'g' }, to_first, "Home g", "stay with whichever row is first" },
	{ { -KEY_END, 'G' }, to_last, "End G", "the last row" },
	{ { '\r', '\n', -KEY_ENTER }, show_parts, "Enter",
	  "open the row: mount, job, process, thread" },
	{ { 'm' }, show_mounts, "m", "the mounts of a job, user or cgroup" },
	{ { 'c' }, show_calls, "c", "the system calls of a process and its children" },
	{ { ESCAPE, -KEY_BACKSPACE, DELETE, '\b' }, back, "Esc Backspace",
	  "clear the filter, or go back" },
	{ { '/' }, start_typing, "/", "find: filter by name or number, as you type" },
	{ { 'h' }, toggle_sizes, "h", "histograms of the row's read and write sizes" },
	{ { 'w' }, toggle, "w", "the wide columns: where the time goes" },
	{ { 'a' }, toggle, "a", "show idle rows too" },
	{ { ' ', 'p' }, toggle_pause, "Space p", "pause; the other keys still work" },
	{ { '[', ']', '{', '}' }, move_in_time, "[ ] { }",
	  "in a recording: move by an interval, or by a minute" },
	{ { '(', ')', 'b', 'e' }, jump_in_time, "( ) b e", "move by an hour, or to the beginning or end" },
	{ { CONTROL('L') }, redraw, "Ctrl-L", "draw the screen again" },
	{ { '?', -KEY_F(1) }, help, "? F1", "this list" },
	{ { 'q' }, quit, "q", "quit" },
};

const size_t nr_bindings = ARRAY_SIZE(bindings);

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Returns false for a key that keeps its usual meaning, such as an arrow. */
static bool type(struct screen *screen, int key)
{
	char *filter = screen->browser.level->filter;
	size_t length = strlen(filter);

	if (key == '\r' || key == '\n' || key == -KEY_ENTER) {
		screen->typing = false;
	} else if (key == ESCAPE || key == CONTROL('U')) {
		screen->typing = key != ESCAPE;
		cut_filter(screen, 0);
	} else if (key == -KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (length && is_continuation(filter[--length]))
			;
		cut_filter(screen, length);
	} else if (key < ' ') {
		return false;
	} else if (length + MB_LEN_MAX < FILTER_SIZE) {
		size_t added = wcrtomb(filter + length, key, NULL);

		cut_filter(screen, length + (added <= MB_LEN_MAX ? added : 0));
	}
	return true;
}

void screen_press(struct screen *screen, int key)
{
	screen->hint = NULL;
	if (screen->helping) {
		screen->helping = false;
		return;
	}
	if (screen->typing && type(screen, key))
		return;
	/* Keys may come faster than frames, and most act on the rows. */
	browser_update(&screen->browser);
	if (key >= '1' && key < '1' + NR_TABS)
		browser_switch(&screen->browser, view_find(tabs[key - '1']));
	for (size_t i = 0; i < nr_bindings; i++)
		for (size_t j = 0; j < ARRAY_SIZE(bindings[i].keys); j++)
			if (bindings[i].keys[j] == key)
				bindings[i].handle(screen, key);
}
