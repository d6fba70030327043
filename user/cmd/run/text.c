// SPDX-License-Identifier: GPL-2.0-only
/* A run for people: what to fix, then where the time went. */
#include <argz.h>
#include <string.h>

#include "analysis/findings/context.h"
#include "cmd/run/misses.h"
#include "cmd/run/outcome.h"
#include "cmd/run/tree.h"
#include "lib/text.h"
#include "output/histogram.h"
#include "profile/words.h"

#define NUMBERS_WIDTH	37
#define DETAIL_INDENT	7
#define NOTABLE_SHARE	0.05	/* of busy time */
#define MIN_RANDOM	16	/* for a file to be marked as random */

static void print_subject(FILE *file, const struct outcome *outcome, size_t width)
{
	char *words;
	size_t size;

	if (outcome->command) {
		if (argz_create(outcome->command, &words, &size))
			must(NULL);
		argz_stringify(words, size, ' ');
		print_name(file, words, width);
		free(words);
	} else if (outcome->job) {
		fputs("job ", file);
		print_name(file, outcome->job, width - strlen("job "));
	} else {
		fprintf(file, "process %u", outcome->pid);
	}
}

static void print_heading(FILE *stream, const struct outcome *outcome, size_t width)
{
	const struct profile *profile = outcome->profile;
	const struct file *file;
	uint64_t files = 0;

	list_for_each(file, &profile->files)
		files += file->state == FILE_PRESENT || file->state == FILE_DELETED;
	fputs("\nixstat run: ", stream);
	print_subject(stream, outcome, width - strlen("ixstat run: "));
	if (outcome->command && !outcome->unfinished)
		fprintf(stream, "\n%s after", status_words(outcome->status).text);
	else
		fputs("\nfollowed for", stream);
	fprintf(stream, " %s: %s, %s", time_words(outcome->elapsed_ns).text,
		plural_words(profile->processes.length, "process", "processes").text,
		plural_words(files, "file", "files").text);
	if (profile->folded_calls)
		fputs(" or more", stream);
	if (profile->status.complete)
		fprintf(stream, ", %s", plural_words(profile->status.total.of[IXSTAT_SYSCL],
						     "system call", "system calls").text);
	putc('\n', stream);
}

static void print_leading(FILE *file, const struct profile *profile)
{
	const struct process *process;
	uint64_t muted = 0;

	list_for_each(process, &profile->processes)
		muted += !!process->lead_pid;
	if (!profile->status.inferred)
		fputs("Note: no two processes kept repeating the same calls, so --leads traced them all.\n", file);
	else
		fprintf(file, "Note: %s of %s inferred from leads, in rows with a ~. Totals are exact.\n",
			plural_words(profile->status.inferred, "call", "calls").text,
			plural_words(muted, "process", "processes").text);
}

static struct words counter_words(const struct counts *counts, enum ixstat_counter counter)
{
	return counts->measured & BIT(counter) ? time_words(counts->of[counter]) : (struct words){ "-" };
}

static void print_times(FILE *file, const struct profile *profile)
{
	const struct counts *total = &profile->status.total;
	struct reader_effect reader = reader_effect(total, profile->reader_ns);

	fprintf(file, "\nOn a CPU: %s user, %s system\n", counter_words(total, IXSTAT_USR_NS).text,
		counter_words(total, IXSTAT_SYS_NS).text);
	fprintf(file, "Waiting:  %s for files, %s on futexes, %s for a CPU\n",
		counter_words(total, IXSTAT_IO_NS).text, counter_words(total, IXSTAT_LCK_NS).text,
		counter_words(total, IXSTAT_LAT_NS).text);
	if (reader.waiting_ns > NOTABLE_SHARE * (double)counts_sum(total, BUSY_COUNTERS))
		fprintf(file, "          Up to %s of the last was for ixstat itself, and is not judged.\n",
			time_words(whole_ns(reader.waiting_ns)).text);
}

static uint64_t exact(const struct counts *total, uint64_t counter, uint64_t seen)
{
	return total->measured & counter ? counts_sum(total, counter) : seen;
}

static void print_transfers(FILE *file, const struct profile *profile, enum call_kind way)
{
	const struct transfers *moved = figures_moved(&profile->figures, way);
	uint64_t bytes = BIT(way == CALL_READ ? IXSTAT_READ_BYTES : IXSTAT_WRITE_BYTES);
	uint64_t small = BIT(way == CALL_READ ? IXSTAT_SMALL_READS : IXSTAT_SMALL_WRITES);

	fprintf(file, " of %s: %s small, %s random",
		plural_words(exact(&profile->status.total, bytes, moved->bytes), "byte", "bytes").text,
		count_words(exact(&profile->status.total, small, moved->small)).text,
		count_words(moved->random).text);
}

static void print_kind(FILE *file, const struct profile *profile, enum call_kind kind)
{
	uint64_t seen = figures_of(&profile->figures, kind).calls, ns = figures_of(&profile->figures, kind).ns;
	uint64_t calls = exact(&profile->status.total, counter_of_kind[kind], seen);
	bool inferred = profile->status.inferred && (kind <= CALL_WRITE || kind == CALL_SEEK);

	if (!calls)
		return;
	fprintf(file, "%5s %5s %5s%c %s", time_words(ns).text, count_words(calls).text,
		seen ? time_words(ns / seen).text : "-", inferred ? '~' : ' ', call_key(kind));
	if (kind <= CALL_WRITE)
		print_transfers(file, profile, kind);
	putc('\n', file);
}

static void print_kinds(FILE *file, const struct profile *profile)
{
	const struct figures *figures = &profile->figures;
	uint64_t left = BIT(NR_CALL_KINDS) - 1;

	if (!figures_calls(figures) && !counts_sum(&profile->status.total, FILE_CALLS))
		return;
	fputs("\n time calls  mean  KIND\n", file);
	while (left) {
		int slowest = __builtin_ctzll(left);

		for (int kind = slowest; kind < NR_CALL_KINDS; kind++)
			if (left & BIT(kind) && figures_of(figures, kind).ns > figures_of(figures, slowest).ns)
				slowest = kind;
		print_kind(file, profile, slowest);
		left &= ~BIT(slowest);
	}
}

static void print_sizes(FILE *file, const struct figures *figures, size_t width)
{
	const struct report report = { .period = PERIOD_SINCE_LOAD };
	char line[HISTOGRAM_LINE_SIZE];
	struct histogram histogram;
	struct row row = {};

	for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++) {
		row.counts.sizes[READ_SIZES][bin] = bins_get(&figures_moved(figures, CALL_READ)->sizes, bin);
		row.counts.sizes[WRITE_SIZES][bin] = bins_get(&figures_moved(figures, CALL_WRITE)->sizes, bin);
	}
	fprintf(file, "%*shalf of the calls within %s, 99%% within %s, the longest %s\n", DETAIL_INDENT,
		"", time_words(figures_quantile_ns(figures, 0.5)).text,
		time_words(figures_quantile_ns(figures, 0.99)).text, time_words(figures->longest_ns).text);
	histogram_init(&histogram, &report, &row, width - DETAIL_INDENT);
	for (size_t i = 0; i < histogram.lines; i++) {
		histogram_line(line, &histogram, i);
		fprintf(file, "%*s%s\n", DETAIL_INDENT, "", line);
	}
}

static struct words mark_words(const struct file *file, const struct figures *figures)
{
	uint64_t transfers = figures_of(figures, CALL_READ).calls + figures_of(figures, CALL_WRITE).calls;
	uint64_t at_random = figures_moved(figures, CALL_READ)->random +
			 figures_moved(figures, CALL_WRITE)->random;
	struct words words = {};

	if (file->state == FILE_DELETED && file->copies > 1)
		sprintf(words.text, " (%.5s deleted)", count_words(file->copies).text);
	else if (file->state == FILE_DELETED)
		strcpy(words.text, " (deleted)");
	else if (at_random >= MIN_RANDOM && at_random > transfers / 2)
		strcpy(words.text, " (random)");
	return words;
}

static void print_file(FILE *stream, const struct file *file, const struct outcome_style *style)
{
	struct figures figures = file_figures(file);
	uint64_t reads = figures_of(&figures, CALL_READ).calls, writes = figures_of(&figures, CALL_WRITE).calls;
	struct words mark = mark_words(file, &figures);

	fprintf(stream, "%5s %5s %5s %5s %5s %5s%c ", time_words(file->ns).text,
		count_words(reads).text, count_words(figures_moved(&figures, CALL_READ)->bytes).text,
		count_words(writes).text, count_words(figures_moved(&figures, CALL_WRITE)->bytes).text,
		count_words(file->calls - reads - writes).text, figures.inferred ? '~' : ' ');
	print_path(stream, file->path, style->width - NUMBERS_WIDTH - strlen(mark.text));
	fprintf(stream, "%s\n", mark.text);
	if (style->sizes)
		print_sizes(stream, &figures, style->width);
	figures_free(&figures);
}

static bool was_only_missed(const struct file *file)
{
	uint64_t misses = 0;

	for (const struct use *use = file->uses; use; use = use->next)
		misses += figures_of(&use->figures, CALL_MISS).calls;
	return misses == file->calls;
}

static void print_files(FILE *stream, const struct profile *profile, const struct outcome_style *style)
{
	uint64_t listed = 0, rest_ns = 0;
	const struct file *file;

	list_for_each(file, &profile->files) {
		if (file->state == FILE_MISSING || (file->state == FILE_FOLDED && was_only_missed(file)))
			continue;
		if (!listed)
			fputs("\n time reads rbyte write wbyte other  FILE\n", stream);
		if (listed++ < style->top)
			print_file(stream, file, style);
		else
			rest_ns += file->ns;
	}
	if (listed > style->top)
		fprintf(stream, "%5s%*sand %s more\n", time_words(rest_ns).text, NUMBERS_WIDTH - 5, "",
			count_words(listed - style->top).text);
}

static void list_dependencies(FILE *stream, const struct profile *profile)
{
	struct list needed = profile_dependencies(profile);
	const struct file *file;

	list_for_each(file, &needed) {
		fprintf(stream, "%7s  ", role_words[file->role]);
		print_path(stream, file->path, SIZE_MAX);
		putc('\n', stream);
	}
	free(needed.items);
}

static void print_dependencies(FILE *stream, const struct profile *profile, bool listed)
{
	uint64_t of[ROLE_PROGRAM + 1] = {};
	const struct file *file;

	list_for_each(file, &profile->files)
		of[file->role]++;
	if (of[ROLE_NONE] == profile->files.length)
		return;
	fprintf(stream, "\nIt depended on %s, %s and %s%s\n",
		plural_words(of[ROLE_PROGRAM], "program", "programs").text,
		plural_words(of[ROLE_LIBRARY], "library", "libraries").text,
		plural_words(of[ROLE_INPUT], "input", "inputs").text,
		listed ? ":" : "; --all lists them.");
	if (listed)
		list_dependencies(stream, profile);
}

void outcome_print_text(FILE *file, const struct outcome *outcome, const struct outcome_style *style)
{
	const struct profile *profile = outcome->profile;

	print_heading(file, outcome, style->width);
	if (outcome->leads)
		print_leading(file, profile);
	/* Early, since they say how far to trust the rest. */
	gaps_print(file, &outcome->gaps, "Note: ");
	putc('\n', file);
	if (!outcome->findings.length)
		fprintf(file, "No findings%s.\n", gaps_qualifier(&outcome->gaps));
	findings_print(file, &outcome->findings);
	ranks_print(file, &outcome->ranks, style->top);
	print_times(file, profile);
	print_kinds(file, profile);
	print_files(file, profile, style);
	print_misses(file, profile, style);
	print_tree(file, profile, style);
	print_dependencies(file, profile, style->top == UINT64_MAX);
}
