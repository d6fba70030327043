/* SPDX-License-Identifier: GPL-2.0-only */
/* The formats that a report can be printed in. */
#ifndef IXSTAT_OUTPUT_H
#define IXSTAT_OUTPUT_H

#include <stdio.h>

#include "model/report.h"

struct output {
	FILE *file;
	struct list columns;
	enum column_set column_set;
	size_t width;		/* of the screen; 0 for 80 */
	bool sizes;		/* draw histograms under the rows of a table */
	bool untitled;		/* a table gets no line about its time */
	unsigned long printed;	/* reports so far */
};

struct format {
	/* Prints the first @nr_rows rows. */
	void (*print)(const struct output *output, const struct report *report, size_t nr_rows);
	/* A program wants every column, and no average that repeats the counts. */
	bool for_programs;
};

extern const struct format table_format, json_format, csv_format;

#endif
