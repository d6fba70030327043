// SPDX-License-Identifier: GPL-2.0-only
#include "lib/intern.h"
#include "lib/map.h"
#include "lib/text.h"
#include "lib/util.h"

struct name {
	bool lasting, marked;
};

static MAP(const char *, struct name) names;

const char *intern(const char *text)
{
	struct name *name = map_at(&names, text);

	name->lasting = true;
	return map_key(&names, name);
}

const char *intern_printf(const char *format, ...)
{
	const char *interned;
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = format_text(format, arguments);
	va_end(arguments);
	interned = intern(text);
	free(text);
	return interned;
}

const char *intern_loosely(const char *text)
{
	struct name *name = map_at(&names, text);

	return map_key(&names, name);
}

void intern_mark(const char *text)
{
	struct name *name = text ? map_find(&names, text) : NULL;

	if (name)
		name->marked = true;
}

void intern_sweep(void)
{
	struct name *name;

	map_for_each(name, &names) {
		if (name->lasting || name->marked)
			name->marked = false;
		else
			map_remove(&names, name);
	}
}
