// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#include "cmd/top/pen.h"
#include "lib/text.h"
#include "lib/util.h"

#define MAX_NAME_WIDTH	255

void pen_put(struct pen *pen, enum style style, const char *text)
{
	mbstate_t state = {};

	while (*text && pen->x < terminal_width) {
		wchar_t character;
		size_t length = mbrtowc(&character, text, strnlen(text, 4), &state);
		int width = length <= 4 ? wcwidth(character) : -1;

		if (width < 1)
			return;
		if (pen->x + width <= terminal_width)
			terminal_put(pen->y, pen->x, style, character);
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
	while (pen->x < x && pen->x < terminal_width)
		pen_put(pen, style, " ");
}
