// SPDX-License-Identifier: GPL-2.0-only
/* A run for people: where the time went, what to fix, and then the details. */
#include "analysis/findings/findings.h"
#include "analysis/runs.h"
#include "cmd/run/outcome.h"
#include "lib/intern.h"
#include "lib/text.h"
#include "output/histogram.h"
#include "profile/words.h"

#define DETAIL_INDENT	7
#define MIN_RANDOM	16	/* for a file to be marked as random */

static void print_heading(FILE *stream, const struct outcome *outcome, size_t width)
{
	const struct profile *profile = outcome->profile;
	char *title = run_title(outcome->facts);
	const struct file *file;
	uint64_t files = 0;

	list_for_each(file, &profile->files)
		files += file->state == FILE_PRESENT || file->state == FILE_DELETED;
	fputs("\nixstat run: ", stream);
	print_name(stream, title, width - strlen("ixstat run: "));
	free(title);
	if (outcome->facts->command && outcome->facts->ended)
		fprintf(stream, "\n%s after", status_words(outcome->facts->status).text);
	else
		fputs("\nfollowed for", stream);
	fprintf(stream, " %s: %s, %s", time_words(outcome->facts->elapsed_ns).text,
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
		fputs("Note: " NOTHING_INFERRED "\n", file);
	else
		fprintf(file, "Note: %s of %s inferred from leads, in rows with a ~. Totals are exact.\n",
			plural_words(profile->status.inferred, "call", "calls").text,
			plural_words(muted, "process", "processes").text);
}

static uint64_t exact(const struct counts *total, uint64_t counter, uint64_t seen)
{
	return total->measured & counter ? counts_sum(total, counter) : seen;
}

static const char *transfers_note(const struct profile *profile, enum call_kind way)
{
	const struct transfers *moved = figures_moved(&profile->figures, way);
	uint64_t bytes = exact(&profile->status.total, BIT(transfer_counters[way].bytes), moved->bytes);
	uint64_t small = exact(&profile->status.total, BIT(transfer_counters[way].small),
			       moved->small.calls);

	return intern_printf(" of %s: %s small, %s random", plural_words(bytes, "byte", "bytes").text,
			     count_words(small).text, count_words(moved->random.calls).text);
}

static const char *kind_note(const struct profile *profile, enum call_kind kind)
{
	const struct extras *extras = figures_extras(&profile->figures);

	if (kind <= CALL_WRITE)
		return transfers_note(profile, kind);
	if (kind == CALL_LOCK && extras->refused_locks)
		return intern_printf(": %s refused", count_words(extras->refused_locks).text);
	if (kind == CALL_FAULT && extras->write_faults)
		return intern_printf(" on mapped files: %s to write", count_words(extras->write_faults).text);
	if (kind == CALL_FAULT)
		return " on mapped files";
	return kind == CALL_AWAIT ? " of AIO requests" : "";
}

static void print_kind(const struct layout *table, const struct profile *profile, enum call_kind kind)
{
	uint64_t seen = figures_of(&profile->figures, kind).calls;
	uint64_t ns = figures_of(&profile->figures, kind).ns;
	uint64_t calls = exact(&profile->status.total, counter_of_kind[kind], seen);
	bool inferred = profile->status.inferred && (kind <= CALL_WRITE || kind == CALL_SEEK);

	if (calls || ns)
		layout_row(table, time_words(ns).text, count_words(calls).text,
			   seen ? time_words(ns / seen).text : "-", inferred ? "~" : "", call_key(kind),
			   kind_note(profile, kind));
}

static void print_kinds(FILE *file, const struct profile *profile)
{
	static const struct layout_column kind_columns[] = {
		FIGURE("time"), FIGURE("calls"), FIGURE("mean"), INFERRED_MARK,
		{ "KIND", 0, LAYOUT_WORD }, { "", 0, LAYOUT_NOTE }, {}
	};
	const struct layout table = { file, kind_columns, 0 };
	const struct figures *figures = &profile->figures;
	const struct extras *extras = figures_extras(figures);
	uint64_t left = BIT(NR_CALL_KINDS) - 1;

	if (!figures_total(figures).calls && !figures_total(figures).ns &&
	    !counts_sum(&profile->status.total, FILE_CALLS))
		return;
	start_table(&table);
	while (left) {
		int slowest = __builtin_ctzll(left);

		for (int kind = slowest; kind < NR_CALL_KINDS; kind++)
			if (left & BIT(kind) &&
			    figures_of(figures, kind).ns > figures_of(figures, slowest).ns)
				slowest = kind;
		print_kind(&table, profile, slowest);
		left &= ~BIT(slowest);
	}
	if (extras->requests)
		fprintf(file, "%*s%s in flight for %s on average\n", DETAIL_INDENT, "",
			plural_words(extras->requests, "request was", "requests were").text,
			time_words(extras->flight_ns / extras->requests).text);
}

static void print_sizes(FILE *file, const struct figures *figures, size_t width)
{
	const struct report report = { .period = PERIOD_SINCE_LOAD };
	char line[HISTOGRAM_LINE_SIZE];
	struct histogram histogram;
	struct row row = {};

	counts_add_figures(&row.counts, figures);
	fprintf(file, "%*shalf of the calls within %s, 99%% within %s, the longest %s\n", DETAIL_INDENT,
		"", time_words(figures_quantile_ns(figures, 0.5)).text,
		time_words(figures_quantile_ns(figures, 0.99)).text,
		time_words(figures->longest_ns).text);
	histogram_init(&histogram, &report, &row, width - DETAIL_INDENT);
	for (size_t i = 0; i < histogram.lines; i++) {
		histogram_line(line, &histogram, i);
		fprintf(file, "%*s%s\n", DETAIL_INDENT, "", line);
	}
}

static struct words mark_words(const struct file *file, const struct figures *figures)
{
	uint64_t transfers = figures_of(figures, CALL_READ).calls + figures_of(figures, CALL_WRITE).calls;
	uint64_t at_random = figures_moved(figures, CALL_READ)->random.calls +
			 figures_moved(figures, CALL_WRITE)->random.calls;

	if (file->state == FILE_DELETED && file->copies > 1)
		return format_words(" (%s deleted)", count_words(file->copies).text);
	if (file->state == FILE_DELETED)
		return format_words(" (deleted)");
	if (!transfers && figures_of(figures, CALL_FAULT).calls && file->role <= ROLE_INPUT)
		return format_words(" (mapped)");
	return format_words("%s", at_random >= MIN_RANDOM && at_random > transfers / 2 ? " (random)" : "");
}

static void print_file(const struct layout *table, const struct file *file, bool sizes)
{
	struct figures figures = file_figures(file);
	uint64_t reads = figures_of(&figures, CALL_READ).calls;
	uint64_t writes = figures_of(&figures, CALL_WRITE).calls;

	layout_row(table, time_words(file->ns).text,
		   count_words(reads).text, count_words(figures_moved(&figures, CALL_READ)->bytes).text,
		   count_words(writes).text, count_words(figures_moved(&figures, CALL_WRITE)->bytes).text,
		   count_words(file->calls - reads - writes).text, figures.inferred ? "~" : "",
		   file->path, mark_words(file, &figures).text);
	if (sizes)
		print_sizes(table->file, &figures, table->line_width);
	figures_free(&figures);
}

static void print_files(FILE *stream, const struct profile *profile, const struct outcome_style *style)
{
	static const struct layout_column file_columns[] = {
		FIGURE("time"), FIGURE("reads"), FIGURE("rbyte"), FIGURE("write"), FIGURE("wbyte"),
		FIGURE("other"), INFERRED_MARK, { "FILE", 0, LAYOUT_PATH }, { "", 0, LAYOUT_NOTE }, {}
	};
	const struct layout table = { stream, file_columns, style->width };
	uint64_t listed = 0, rest_ns = 0;
	const struct file *file;

	list_for_each(file, &profile->files) {
		if (file->state == FILE_MISSING ||
		    (file->state == FILE_FOLDED && file_misses(file).calls == file->calls && file->calls))
			continue;
		if (!listed)
			start_table(&table);
		if (listed++ < style->top)
			print_file(&table, file, style->sizes);
		else
			rest_ns += file->ns;
	}
	if (listed > style->top)
		layout_row(&table, time_words(rest_ns).text, "", "", "", "", "", "",
			   intern_printf("and %s more", count_words(listed - style->top).text));
}

static void print_dependencies(FILE *stream, const struct profile *profile, bool listed)
{
	static const struct layout_column dependency_columns[] = {
		{ "", 7, LAYOUT_NUMBER }, { "", 1, LAYOUT_MARK }, { "", 0, LAYOUT_PATH }, {}
	};
	const struct layout table = { stream, dependency_columns, 0 };
	struct list needed = profile_dependencies(profile);
	uint64_t of[ROLE_PROGRAM + 1] = {};
	const struct file *file;

	list_for_each(file, &needed)
		of[file->role]++;
	if (needed.length)
		fprintf(stream, "\nIt depended on %s, %s and %s%s\n",
			plural_words(of[ROLE_PROGRAM], "program", "programs").text,
			plural_words(of[ROLE_LIBRARY], "library", "libraries").text,
			plural_words(of[ROLE_INPUT], "input", "inputs").text,
			listed ? ":" : "; --all lists them.");
	list_for_each(file, &needed)
		if (listed)
			layout_row(&table, role_words[file->role], "", file->path);
	free(needed.items);
}

void outcome_print_text(FILE *file, const struct outcome *outcome, const struct outcome_style *style)
{
	const struct profile *profile = outcome->profile;

	print_heading(file, outcome, style->width);
	if (outcome->facts->leads)
		print_leading(file, profile);
	/* Early, since they say how far to trust the rest. */
	gaps_print(file, &outcome->gaps, "Note: ");
	gaps_print_unexplained(file, &outcome->gaps);
	print_states(file, profile);
	putc('\n', file);
	if (!outcome->findings.length)
		fprintf(file, "No findings%s.\n", gaps_qualifier(&outcome->gaps));
	findings_print(file, &outcome->findings);
	ranks_print(file, &outcome->ranks, style->top);
	print_cut_calls(file, profile, style);
	print_hot_code(file, profile, style);
	print_kinds(file, profile);
	print_files(file, profile, style);
	print_sleeps(file, profile, style);
	print_misses(file, profile, style);
	print_tree(file, profile, style);
	print_dependencies(file, profile, style->top == UINT64_MAX);
}
