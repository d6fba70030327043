// SPDX-License-Identifier: GPL-2.0-only
/* The table of failed look-ups, by the directory that they searched. */
#include "cmd/run/outcome.h"
#include "lib/intern.h"
#include "profile/words.h"

struct directory {
	const char *path;	/* of the name in it that was missed most */
	uint64_t names, misses, most, ns;
	bool folded;		/* if so, the number of its names is unknown */
};

static int compare_costs(const void *left, const void *right)
{
	const struct directory *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->ns, a->ns) ?: compare_numbers(b->misses, a->misses) ?:
	       strcmp(a->path, b->path);
}

static void add_file(struct directory *directory, const struct file *file, struct call_sum misses)
{
	directory->names++;
	directory->folded |= file->state == FILE_FOLDED;
	directory->misses += misses.calls;
	directory->ns += misses.ns;
	if (misses.calls > directory->most) {
		directory->most = misses.calls;
		directory->path = file->path;
	}
}

static void print_directory(const struct layout *table, const struct directory *directory,
			    const char *key)
{
	bool many = directory->names > 1 && strcmp(key, directory->path) != 0;

	layout_row(table, time_words(directory->ns).text, count_words(directory->misses).text,
		   directory->folded ? "-" : count_words(directory->names).text, "",
		   many ? key : directory->path, many ? "*" : "");
}

void print_misses(FILE *stream, const struct profile *profile, const struct outcome_style *style)
{
	MAP(const char *, struct directory) by_path = {};
	static const struct layout_column miss_columns[] = {
		FIGURE("time"), FIGURE("miss"), FIGURE("names"), INFERRED_MARK,
		{ "NOT FOUND", 0, LAYOUT_PATH }, { "", 0, LAYOUT_NOTE }, {}
	};
	const struct layout table = { stream, miss_columns, style->width };
	struct directory *directory;
	struct list sorted = {};
	const struct file *file;

	list_for_each(file, &profile->files) {
		const char *slash = strrchr(file->path, '/');
		struct call_sum misses = file_misses(file);
		char *key;

		if (!misses.calls)
			continue;
		key = must(strndup(file->path, slash ? (size_t)(slash + 1 - file->path) : SIZE_MAX));
		add_file(map_at(&by_path, key), file, misses);
		free(key);
	}
	map_for_each(directory, &by_path)
		list_add(&sorted, directory);
	list_sort(&sorted, compare_costs);
	if (sorted.length)
		start_table(&table);
	for (size_t i = 0; i < min_u64(sorted.length, style->top); i++) {
		directory = sorted.items[i];
		print_directory(&table, directory, map_key(&by_path, directory));
	}
	if (sorted.length > style->top)
		layout_row(&table, "", "", "", "", intern_printf("and in %s",
			   plural_words(sorted.length - style->top, "more directory",
					"more directories").text));
	free(sorted.items);
	map_free(&by_path);
}
