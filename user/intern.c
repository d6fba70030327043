// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "intern.h"
#include "util.h"

const char *intern(const char *text)
{
	static void *texts;
	const char **slot = tfind(text, &texts, compare_strings);

	if (!slot)
		slot = must(tsearch(must(strdup(text)), &texts, compare_strings));
	return *slot;
}

const char *intern_printf(const char *format, ...)
{
	const char *interned;
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	interned = intern(must(text));
	free(text);
	return interned;
}
