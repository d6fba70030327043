// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "cmd/run/misses.h"
#include "lib/text.h"
#include "profile/words.h"

#define NUMBERS_WIDTH	19

struct directory {
	const char *path;	/* of the name in it that was missed most */
	size_t length;		/* of the directory's part of that, with its slash */
	uint64_t names, misses, most, ns;
	bool folded;		/* so the number of its names is unknown */
};

static int compare_paths(const void *left, const void *right)
{
	const struct directory *a = left, *b = right;

	return compare_numbers(a->length, b->length) ?: memcmp(a->path, b->path, a->length);
}

static int compare_costs(const void *left, const void *right)
{
	const struct directory *a = *(struct directory *const *)left;
	const struct directory *b = *(struct directory *const *)right;

	return compare_numbers(b->ns, a->ns) ?: compare_numbers(b->misses, a->misses) ?:
	       strcmp(a->path, b->path);
}

static void add_file(struct list *directories, void **index, const struct file *file)
{
	struct directory key = { .path = file->path }, **slot, *directory;
	uint64_t misses = 0, ns = 0;
	const char *slash;

	for (const struct use *use = file->uses; use; use = use->next) {
		misses += figures_of(&use->figures, CALL_MISS).calls;
		ns += figures_of(&use->figures, CALL_MISS).ns;
	}
	if (!misses)
		return;
	slash = strrchr(file->path, '/');
	key.length = slash ? (size_t)(slash + 1 - file->path) : strlen(file->path);
	slot = must(tsearch(&key, index, compare_paths));
	if (*slot == &key) {
		*slot = memdup(&key, sizeof(key));
		list_add(directories, *slot);
	}
	directory = *slot;
	directory->names++;
	directory->folded |= file->state == FILE_FOLDED;
	directory->misses += misses;
	directory->ns += ns;
	if (misses > directory->most) {
		directory->most = misses;
		directory->path = file->path;
	}
}

static void print_directory(FILE *file, const struct directory *directory, size_t width)
{
	char *path = must(strdup(directory->path));

	if (directory->names > 1)
		strcpy(path + directory->length, path[directory->length] ? "*" : "");
	fprintf(file, "%5s %5s %5s  ", time_words(directory->ns).text,
		count_words(directory->misses).text,
		directory->folded ? "-" : count_words(directory->names).text);
	print_path(file, path, width - NUMBERS_WIDTH);
	putc('\n', file);
	free(path);
}

void print_misses(FILE *stream, const struct profile *profile, const struct outcome_style *style)
{
	struct list directories = {};
	const struct file *file;
	void *index = NULL;
	size_t shown;

	list_for_each(file, &profile->files)
		add_file(&directories, &index, file);
	tdestroy(index, keep);
	list_sort(&directories, compare_costs);
	shown = min_u64(directories.length, style->top);
	if (shown)
		fputs("\n time  miss names  NOT FOUND\n", stream);
	for (size_t i = 0; i < shown; i++)
		print_directory(stream, directories.items[i], style->width);
	if (shown < directories.length)
		fprintf(stream, "%*sand in %s\n", NUMBERS_WIDTH, "",
			plural_words(directories.length - shown, "more directory", "more directories").text);
	list_free(&directories);
}
