// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#include "cmd/top/pen.h"
#include "cmd/top/terminal.h"
#include "lib/text.h"
#include "lib/util.h"

#define MAX_NAME_WIDTH	255
#define USUAL_COLOR	(-1)

/* Colour only adds to what the attributes already show. */
static const struct {
	attr_t attributes;
	short color;
} styles[NR_STYLES] = {
	[STYLE_PLAIN] = { A_NORMAL, USUAL_COLOR },
	[STYLE_FAINT] = { A_DIM, USUAL_COLOR },
	[STYLE_STRONG] = { A_BOLD, USUAL_COLOR },
	[STYLE_KEY] = { A_BOLD, COLOR_CYAN },
	[STYLE_GRAPH] = { A_NORMAL, COLOR_GREEN },
	[STYLE_HEADING] = { A_BOLD | A_UNDERLINE, USUAL_COLOR },
	[STYLE_SORTED] = { A_BOLD | A_REVERSE, COLOR_CYAN },
	[STYLE_SELECTED] = { A_REVERSE, USUAL_COLOR },
	[STYLE_ALERT] = { A_BOLD | A_REVERSE, COLOR_YELLOW },
};

static bool colored;

void pen_init(void)
{
	const char *refused = getenv("NO_COLOR");

	if ((refused && *refused) || !has_colors())
		return;
	start_color();
	use_default_colors();
	for (int style = 0; style < NR_STYLES; style++)
		if (styles[style].color != USUAL_COLOR)
			colored = init_pair((short)style, styles[style].color, USUAL_COLOR) == OK;
}

void pen_put(struct pen *pen, enum style style, const char *text)
{
	bool tinted = colored && styles[style].color != USUAL_COLOR;
	mbstate_t state = {};

	attrset(styles[style].attributes | COLOR_PAIR(tinted ? style : 0));
	while (*text && pen->x < COLS) {
		wchar_t character;
		size_t length = mbrtowc(&character, text, strnlen(text, 4), &state);
		int width = length <= 4 ? wcwidth(character) : -1;

		if (width < 1)
			return;
		if (pen->x + width <= COLS)
			mvaddnwstr(pen->y, pen->x, &character, 1);
		pen->x += width;
		text += length;
	}
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
	char text[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	pen_put(pen, style, text);
}

void pen_put_name(struct pen *pen, enum style style, const char *name, int max_width)
{
	char text[ESCAPED_SIZE(MAX_NAME_WIDTH + 1)];

	if (max_width < 1)
		return;
	escape(text, name, TEXT_TERMINAL, max_width < MAX_NAME_WIDTH ? max_width : MAX_NAME_WIDTH);
	pen_put(pen, style, text);
}

void pen_fill(struct pen *pen, enum style style, int x)
{
	while (pen->x < x && pen->x < COLS)
		pen_put(pen, style, " ");
}
