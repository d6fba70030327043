// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "lib/text.h"
#include "profile/words.h"

#define OP_WORD(id, name)	#name,

const char *const op_words[IXSTAT_NR_OPS] = { IXSTAT_OPS(OP_WORD) };

const char *const state_words[] = {
	[FILE_PRESENT] = "present",
	[FILE_DELETED] = "deleted",
	[FILE_MISSING] = "missing",
	[FILE_FOLDED] = "folded",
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

struct words end_words(enum ixstat_ending ending, int status)
{
	struct words words;

	if (ending == IXSTAT_ENDED_EXIT)
		return status_words(status);
	strcpy(words.text, ending_words[ending]);
	return words;
}

struct words error_words(int64_t result)
{
	const char *name = result >= -4095 ? strerrorname_np((int)-result) : NULL;
	struct words words;

	if (name)
		snprintf(words.text, sizeof(words.text), "%s", name);
	else
		snprintf(words.text, sizeof(words.text), "E%ju", -(uintmax_t)result);
	return words;
}

void print_open_flags(FILE *file, uint64_t flags)
{
	static const char *const modes[] = { "read-only", "write-only", "read-write", "no-access" };
	static const struct {
		uint64_t mask;
		const char *word;
	} notable[] = {
		{ IXSTAT_OPEN_CREATED, "created" }, { O_TRUNC, "truncate" }, { O_APPEND, "append" },
		{ O_DSYNC, "sync" }, { O_DIRECT, "direct" }, { O_DIRECTORY, "directory" },
	};

	fprintf(file, " %s", modes[flags & O_ACCMODE]);
	for (size_t i = 0; i < ARRAY_SIZE(notable); i++)
		if (flags & notable[i].mask)
			fprintf(file, ",%s", notable[i].word);
}
