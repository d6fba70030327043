// SPDX-License-Identifier: GPL-2.0-only
/* wrap FILE: makes a recording of the trace's records on standard input. */
#include <stdio.h>

#include "record/run_writer.h"

int main(int argc, char **argv)
{
	static uint8_t record[IXSTAT_RECORD_HEADER + UINT16_MAX];
	struct run_facts facts = { .max_uses = 1024, .pid = 1, .ended = true };
	struct run_writer *writer;

	if (argc != 2)
		usage_error("usage: wrap FILE");
	run_facts_begin(&facts);
	writer = run_writer_new(argv[1], true, &facts);
	while (fread(record, IXSTAT_RECORD_HEADER, 1, stdin)) {
		size_t size = fread(record + IXSTAT_RECORD_HEADER, 1, record[1] | record[2] << 8, stdin);

		run_writer_trace(writer, record, IXSTAT_RECORD_HEADER + size);
	}
	return run_writer_finish(writer, &facts) ? EXIT_SUCCESS : EXIT_FAILURE;
}
