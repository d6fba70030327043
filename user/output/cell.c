// SPDX-License-Identifier: GPL-2.0-only
#include "output/cell.h"

static size_t format_word(char *out, const char *word)
{
	return stpcpy(out, word) - out;
}

size_t cell_format_count(char *out, const struct report *report, uint64_t count)
{
	if (report->period == PERIOD_SINCE_LOAD)
		return format_count(out, count);
	return format_rate(out, count, report->interval_ns);
}

size_t format_sizes(char *out, const uint64_t *bins)
{
	char *at = out;

	*at = '\0';
	for (int bin = 0; bin < IXSTAT_SIZE_BINS; bin++) {
		if (!bins[bin])
			continue;
		if (at != out)
			*at++ = ',';
		at += format_number(at, bin_lower_edge(bin));
		*at++ = ':';
		at += format_number(at, bins[bin]);
	}
	return at - out;
}

static size_t format_name(char *out, const char *name, size_t max_width)
{
	max_width = min_u64(max_width, MAX_TEXT_WIDTH);
	if (*name == '/')
		return escape_tail(out, name, max_width);
	return escape(out, name, TEXT_TERMINAL, max_width);
}

size_t cell_format(char *out, const struct report *report, const struct column *column,
		   const struct row *row, size_t max_width)
{
	struct value value = column_value(column, row);

	if (!value.present)
		return format_word(out, strcmp(column->key, "cpu") ? "-" : "all");
	switch (column->type) {
	case COLUMN_COUNTER:
		if (column->unit != IXSTAT_UNIT_NS)
			return cell_format_count(out, report, value.number);
		if (report->period == PERIOD_SINCE_LOAD)
			return format_duration(out, value.number);
		return format_percent(out, value.number, report->interval_ns);
	case COLUMN_MEAN:
		return (column->unit == IXSTAT_UNIT_NS ? format_duration : format_count)(out, value.number);
	case COLUMN_TEXT:
		return format_name(out, value.text, max_width);
	case COLUMN_SIZES:
		return format_sizes(out, value.bins) ?: format_word(out, "none");
	default:
		if (column->yes_or_no)
			return format_word(out, value.number ? "yes" : "no");
		return format_number(out, value.number);
	}
}
