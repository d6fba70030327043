// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/wait.h>

#include "run/words.h"
#include "text.h"

const char *const state_words[] = {
	[FILE_PRESENT] = "present",
	[FILE_DELETED] = "deleted",
	[FILE_MISSING] = "missing",
	[FILE_OTHER] = "other",
};

const char *const role_words[] = {
	[ROLE_INPUT] = "input",
	[ROLE_LIBRARY] = "library",
	[ROLE_PROGRAM] = "program",
};

const char *const ending_words[] = {
	[IXSTAT_ENDED_EXIT] = "exited",
	[IXSTAT_ENDED_HIDDEN] = "hidden",
	[IXSTAT_ENDED_STOP] = "running",
};

struct words count_words(uint64_t count)
{
	struct words words;

	format_count(words.text, count);
	return words;
}

struct words time_words(uint64_t ns)
{
	struct words words;

	format_duration(words.text, ns);
	return words;
}

struct words plural_words(uint64_t count, const char *one, const char *many)
{
	struct words words;
	size_t length = format_count(words.text, count);

	snprintf(words.text + length, sizeof(words.text) - length, " %s", count == 1 ? one : many);
	return words;
}

struct words status_words(int status)
{
	const char *name = sigabbrev_np(WTERMSIG(status));
	struct words words;

	if (WIFEXITED(status))
		snprintf(words.text, sizeof(words.text), "exited with %d", WEXITSTATUS(status));
	else if (name)
		snprintf(words.text, sizeof(words.text), "killed by SIG%s", name);
	else
		snprintf(words.text, sizeof(words.text), "killed by signal %d", WTERMSIG(status));
	return words;
}

static size_t print_escaped(FILE *file, const char *text, size_t max_width, bool keeps_tail)
{
	char *escaped = must(malloc(ESCAPED_SIZE(strlen(text)) + 1));
	size_t width = keeps_tail ? escape_tail(escaped, text, max_width) :
				    escape(escaped, text, TEXT_TERMINAL, max_width);

	fputs(escaped, file);
	free(escaped);
	return width;
}

size_t print_name(FILE *file, const char *name, size_t max_width)
{
	return print_escaped(file, name, max_width, false);
}

size_t print_path(FILE *file, const char *path, size_t max_width)
{
	return print_escaped(file, path, max_width, true);
}
