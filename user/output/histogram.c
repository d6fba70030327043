// SPDX-License-Identifier: GPL-2.0-only
#include "output/cell.h"
#include "output/histogram.h"

/* All of a line but its two bars. */
#define FRAME_WIDTH	(sizeof("size>=  reads  writes ") - 1)

static struct chart chart_of(const struct row *row, int first, int last)
{
	struct chart chart = { .first = first, .last = last };
	size_t used = 0;

	for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++) {
		uint64_t most = max_u64(row->counts.sizes[first][bin], row->counts.sizes[last][bin]);

		if (most)
			chart.bins[used++] = bin;
		chart.most = max_u64(chart.most, most);
	}
	chart.lines = used ? used + 1 : 0;
	return chart;
}

void histogram_init(struct histogram *histogram, const struct report *report,
		    const struct row *row, size_t width)
{
	size_t bar_width = width >= FRAME_WIDTH + 2 ? (width - FRAME_WIDTH) / 2 : 1;

	*histogram = (struct histogram){
		.report = report,
		.row = row,
		.sizes = chart_of(row, READ_SIZES, WRITE_SIZES),
		.sleeps = chart_of(row, SLEEPS, SLEEPS),
		.bar_width = min_u64(bar_width, MAX_BAR_WIDTH),
	};
	histogram->lines = histogram->sizes.lines + histogram->sleeps.lines;
}

/* A count above 0 always gets a visible bar. Pads to the full width. */
static char *draw_bar(char *out, const struct histogram *histogram, uint64_t count, uint64_t most)
{
	static const char *const eighths[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	static const char *const plain[] = { " ", "#" };
	bool fine = text_is_utf8();
	const char *const *glyphs = fine ? eighths : plain;
	size_t steps = (fine ? ARRAY_SIZE(eighths) : ARRAY_SIZE(plain)) - 1;
	double share = (double)count / (double)most;
	size_t left = (size_t)(share * (double)(histogram->bar_width * steps) + 0.5) ?: !!count;

	for (size_t i = 0; i < histogram->bar_width; i++) {
		size_t part = min_u64(left, steps);

		out = stpcpy(out, glyphs[part]);
		left -= part;
	}
	return out;
}

static void format_edge(char *out, const struct chart *chart, int bin)
{
	static const char *const prefixes[] = { "", "Ki", "Mi", "Gi" };
	int prefix = bin ? (bin - 1) / 10 : 0;

	if (chart->first == SLEEPS)
		format_duration(out, bin_lower_edge(bin) * 1000);
	else
		sprintf(out, "%ju%sB", (uintmax_t)bin_lower_edge(bin) >> 10 * prefix, prefixes[prefix]);
}

static void draw_bin(char *out, const struct histogram *histogram, const struct chart *chart, int bin)
{
	char text[NUMBER_SIZE];

	format_edge(text, chart, bin);
	out += sprintf(out, "%6s", text);
	for (int which = chart->first; which <= chart->last; which++) {
		uint64_t count = histogram->row->counts.sizes[which][bin];

		cell_format_count(text, histogram->report, count);
		out += sprintf(out, " %6s ", count ? text : "");
		out = draw_bar(out, histogram, count, chart->most);
	}
	while (out[-1] == ' ')
		out--;
	*out = '\0';
}

void histogram_line(char *out, const struct histogram *histogram, size_t line)
{
	const struct chart *sizes = &histogram->sizes, *sleeps = &histogram->sleeps;

	if (line > sizes->lines)
		draw_bin(out, histogram, sleeps, sleeps->bins[line - sizes->lines - 1]);
	else if (line == sizes->lines)
		strcpy(out, "time>= sleeps");
	else if (line)
		draw_bin(out, histogram, sizes, sizes->bins[line - 1]);
	else
		sprintf(out, "size>=  reads %*s writes", (int)histogram->bar_width, "");
}
