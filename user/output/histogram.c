// SPDX-License-Identifier: GPL-2.0-only
#include "output/cell.h"
#include "output/histogram.h"

/* All of a line but its two bars. */
#define FRAME_WIDTH	(sizeof("size>=  reads  writes ") - 1)

void histogram_init(struct histogram *histogram, const struct report *report,
		    const struct row *row, size_t width)
{
	size_t bar_width = width >= FRAME_WIDTH + 2 ? (width - FRAME_WIDTH) / 2 : 1, used = 0;

	*histogram = (struct histogram){
		.report = report,
		.row = row,
		.bar_width = min_u64(bar_width, MAX_BAR_WIDTH),
	};
	for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++) {
		uint64_t most = max_u64(row->counts.sizes[READ_SIZES][bin],
					row->counts.sizes[WRITE_SIZES][bin]);

		if (most)
			histogram->bins[used++] = bin;
		histogram->most = max_u64(histogram->most, most);
	}
	histogram->lines = used ? used + 1 : 0;
}

/* A count above 0 always gets a visible bar. Pads to the full width. */
static char *draw_bar(char *out, const struct histogram *histogram, uint64_t count)
{
	static const char *const eighths[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	static const char *const plain[] = { " ", "#" };
	bool fine = text_is_utf8();
	const char *const *glyphs = fine ? eighths : plain;
	size_t steps = (fine ? ARRAY_SIZE(eighths) : ARRAY_SIZE(plain)) - 1;
	double share = (double)count / (double)histogram->most;
	size_t left = (size_t)(share * (double)(histogram->bar_width * steps) + 0.5) ?: !!count;

	for (size_t i = 0; i < histogram->bar_width; i++) {
		size_t part = min_u64(left, steps);

		out = stpcpy(out, glyphs[part]);
		left -= part;
	}
	return out;
}

static char *draw_bin(char *out, const struct histogram *histogram, int bin)
{
	static const char *const prefixes[] = { "", "Ki", "Mi", "Gi" };
	int prefix = bin ? (bin - 1) / 10 : 0;
	char text[NUMBER_SIZE];

	snprintf(text, sizeof(text), "%ju%sB", (uintmax_t)bin_lower_edge(bin) >> 10 * prefix,
		 prefixes[prefix]);
	out += sprintf(out, "%6s", text);
	for (int which = READ_SIZES; which <= WRITE_SIZES; which++) {
		uint64_t count = histogram->row->counts.sizes[which][bin];

		cell_format_count(text, histogram->report, count);
		out += sprintf(out, " %6s ", count ? text : "");
		out = draw_bar(out, histogram, count);
	}
	return out;
}

void histogram_line(char *out, const struct histogram *histogram, size_t line)
{
	if (!line) {
		sprintf(out, "size>=  reads %*s writes", (int)histogram->bar_width, "");
		return;
	}
	out = draw_bin(out, histogram, histogram->bins[line - 1]);
	while (out[-1] == ' ')
		out--;
	*out = '\0';
}
