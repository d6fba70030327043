// SPDX-License-Identifier: GPL-2.0-only
#include <sys/sysmacros.h>

#include "lib/mountinfo.h"
#include "lib/parse.h"

/* The kernel writes a space, a tab, a newline or a backslash as \OOO. */
static const char *take_field(char **rest)
{
	char *field = strsep(rest, "\n "), *to = field;

	if (!field)
		return NULL;
	for (const char *at = field; (*to = *at); to++, at++) {
		if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
			*to = (char)((at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
			at += 3;
		}
	}
	return field;
}

/* ID PARENT MAJOR:MINOR ROOT TARGET OPTIONS [TAG...] - TYPE SOURCE OPTIONS */
static bool split_line(struct mount *mount)
{
	char *rest = mount->line;
	uint64_t id, major, minor;
	const char *field;

	if (!is_number(take_field(&rest), UINT32_MAX, &id) || !take_field(&rest))
		return false;
	field = take_field(&rest);
	if (!field || !take_number(&field, UINT32_MAX, &major) || *field != ':' ||
	    !is_number(field + 1, UINT32_MAX, &minor))
		return false;
	mount->id = id;
	mount->device = makedev(major, minor);
	mount->root = take_field(&rest);
	mount->target = take_field(&rest);
	do {
		field = take_field(&rest);
	} while (field && strcmp(field, "-") != 0);
	mount->type = take_field(&rest);
	mount->source = take_field(&rest);
	mount->options = take_field(&rest);
	return mount->options;
}

bool mountinfo_read(FILE *file, struct list *mounts)
{
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, file) > 0) {
		struct mount *mount = must(malloc(sizeof(*mount) + strlen(line) + 1));

		strcpy(mount->line, line);
		if (split_line(mount))
			list_add(mounts, mount);
		else
			free(mount);
	}
	free(line);
	return !ferror(file);
}
