// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "lib/intern.h"
#include "lib/util.h"

struct name {
	bool lasting, marked;
	char text[];
};

static void *texts;
static struct list loose;	/* names that were not lasting at first */

static struct name *find(const char *text)
{
	char **slot = tfind(text, &texts, compare_strings);

	return slot ? container_of(*slot, struct name, text) : NULL;
}

static struct name *add(const char *text)
{
	size_t size = strlen(text) + 1;
	struct name *name = must(calloc(1, sizeof(*name) + size));

	must(tsearch(memcpy(name->text, text, size), &texts, compare_strings));
	return name;
}

const char *intern(const char *text)
{
	struct name *name = find(text) ?: add(text);

	name->lasting = true;
	return name->text;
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

const char *intern_loosely(const char *text)
{
	struct name *name = find(text);

	if (!name) {
		name = add(text);
		list_add(&loose, name);
	}
	return name->text;
}

void intern_mark(const char *text)
{
	struct name *name = text ? find(text) : NULL;

	if (name)
		name->marked = true;
}

void intern_sweep(void)
{
	struct name *name;
	size_t kept = 0;

	list_for_each(name, &loose) {
		if (name->lasting || name->marked) {
			name->marked = false;
			loose.items[kept++] = name;
			continue;
		}
		tdelete(name->text, &texts, compare_strings);
		free(name);
	}
	loose.length = kept;
}
