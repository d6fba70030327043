// SPDX-License-Identifier: GPL-2.0-only
/* Findings as text and as JSON. */
#include <inttypes.h>
#include <string.h>

#include "findings/rules.h"
#include "intern.h"
#include "output/json.h"
#include "text.h"

#define WIDTH		80
#define INDENT		"    "

const char *size_text(double bytes)
{
	const char *prefix = "KMGTPE";

	if (bytes < 9999.5)
		return intern_printf("%.0f byte%s", bytes, bytes > 0.5 && bytes < 1.5 ? "" : "s");
	for (bytes /= 1024; bytes >= 999.5 && prefix[1]; prefix++)
		bytes /= 1024;
	return intern_printf("%.*f %ciB", bytes < 9.95, bytes, *prefix);
}

const char *time_text(double ns)
{
	char text[NUMBER_SIZE];

	format_duration(text, whole_ns(ns));
	return intern(text);
}

/* Breaks lines at spaces. A longer word, such as a path, stays whole. */
static void print_paragraph(FILE *file, const char *label, const char *text)
{
	char *escaped = must(malloc(ESCAPED_SIZE(strlen(text)))), *rest = escaped;
	int margin = fprintf(file, INDENT "%-6s", label), column = margin;

	escape(escaped, text, TEXT_TERMINAL, SIZE_MAX);
	while (rest) {
		const char *word = strsep(&rest, " ");

		if (column > margin && column + 1 + strlen(word) > WIDTH)
			column = fprintf(file, "\n%*s", margin, "") - 1;
		column += fprintf(file, "%s%s", column > margin ? " " : "", word);
	}
	putc('\n', file);
	free(escaped);
}

static void print_culprits(FILE *file, const struct finding *finding)
{
	char *who = NULL, *where = NULL;

	if (finding->job && strcmp(finding->job, NO_JOB) != 0)
		say(&who, "job %s%s", finding->job, finding->comm ? ", " : "");
	else if (finding->job && !finding->comm)
		say(&who, "processes of no job that have ended");
	if (finding->comm)
		say(&who, "%s (pid %u)", finding->comm, finding->pid);
	if (finding->processes > 1)
		say(&who, ", the worst of %" PRIu64 " processes", finding->processes);
	if (finding->path)
		say(&where, "%s", finding->path);
	if (finding->path && finding->files > 1)
		say(&where, ", the worst of %" PRIu64 " files", finding->files);
	if (finding->mount)
		say(&where, "%smount %s", where ? ", on " : "", finding->mount);
	if (who)
		print_paragraph(file, "who", who);
	if (where)
		print_paragraph(file, "where", where);
	free(who);
	free(where);
}

void findings_print(FILE *file, const struct list *findings)
{
	const struct finding *finding;
	bool overlapping = false;
	const char *gap = "";

	list_for_each(finding, findings) {
		fprintf(file, "%s%s: %s%s lost, %.0f%% of busy time; a fix would win about %s\n", gap,
			finding->code, finding->traced ? "" : "about ",
			time_text((double)finding->lost_ns),
			100 * ratio((double)finding->lost_ns, (double)finding->busy_ns),
			time_text((double)finding->saving_ns));
		print_culprits(file, finding);
		print_paragraph(file, "what", finding->evidence);
		print_paragraph(file, "fix", finding->advice);
		overlapping |= finding->overlapping;
		gap = "\n";
	}
	if (overlapping)
		fputs("\nTimes are summed over threads that ran side by side; the clock would gain less.\n",
		      file);
}

static void add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text ? json_text(text) : NULL);
}

static void add_number(struct json_object *object, const char *key, uint64_t number, bool known)
{
	json_object_object_add(object, key, known ? must(json_object_new_uint64(number)) : NULL);
}

static struct json_object *finding_json(const struct finding *finding)
{
	struct json_object *object = must(json_object_new_object());

	add_text(object, "code", finding->code);
	add_text(object, "job", finding->job);
	add_number(object, "lost_ns", finding->lost_ns, true);
	add_number(object, "saving_ns", finding->saving_ns, true);
	add_number(object, "busy_ns", finding->busy_ns, true);
	json_object_object_add(object, "traced", must(json_object_new_boolean(finding->traced)));
	add_number(object, "count", finding->count, true);
	add_number(object, "bytes", finding->bytes, finding->bytes);
	add_number(object, "processes", finding->processes, finding->processes);
	add_number(object, "pid", finding->pid, finding->pid);
	add_text(object, "comm", finding->comm);
	add_number(object, "files", finding->files, finding->files);
	add_text(object, "path", finding->path);
	add_text(object, "mount", finding->mount);
	add_text(object, "variable", finding->variable);
	add_text(object, "directory", finding->directory);
	add_text(object, "evidence", finding->evidence);
	add_text(object, "advice", finding->advice);
	return object;
}

struct json_object *findings_json(const struct list *findings)
{
	struct json_object *array = must(json_object_new_array());
	const struct finding *finding;

	list_for_each(finding, findings)
		json_object_array_add(array, finding_json(finding));
	return array;
}
