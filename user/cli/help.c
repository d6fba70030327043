// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "cli/help.h"
#include "output/layout.h"

const char views_usage[] =
	"Usage: ixstat [options] [interval [count]]\n"
	"       ixstat top [options] [interval]     a live screen; ? lists its keys\n"
	"       ixstat check [options] [seconds]    what each job wastes, and the fix\n"
	"       ixstat record [options] FILE        keep the counters, to read with -f\n"
	"       ixstat run [options] -- COMMAND     profile a command's file calls\n"
	"       ixstat replay FILE --dir DIR        repeat a recorded run's file calls\n"
	"       ixstat report [options] FILE...     turn recordings into a web page\n"
	"       ixstat diff [options] A B           what changed between two recordings\n"
	"       ixstat serve [options]              metrics for Prometheus, and limits\n"
	"       ixstat epilog [options]             a Slurm job's summary, for its owner\n"
	"\n"
	"Shows switches, cross-calls, waits and file calls, as the ixstat module counts\n"
	"them. With an interval (1, 0.5, 5m) it shows rates, and an average at the end.\n"
	"Without one it shows totals since the module was loaded. An ordinary user sees\n"
	"only their own tasks, and no system calls or I/O for a CPU.\n";

const char views_notes[] =
	"--by syscall counts calls only while ixstat runs. Without an interval, it prints\n"
	"totals at Ctrl-C. With -p, it counts that process and its descendants, and\n"
	"prints the totals when the process exits.\n"
	"\n"
	"Examples:\n"
	"  ixstat 1                                        each CPU, each second\n"
	"  ixstat --by job,mount --mount shared 5          which job overloads NFS?\n"
	"  ixstat --job 211 --sizes --top 3                its processes and their I/O\n"
	"  ixstat --by process --sort small_writes 1       who writes a byte at a time?\n"
	"  ixstat --by command --sort xcal --top 5 10 1    who interrupts other CPUs?\n"
	"  ixstat --by task -p 4242 --wide 1               computing, or waiting?\n"
	"  ixstat --by task -p 4242 -o tid,csw,migr,comm   your own choice of columns\n"
	"  ixstat --by syscall -p 4242                     strace -c, without the cost\n"
	"  ixstat --by process --json 60 >>node.jsonl      keep a log\n"
	"\n"
	"Columns (k, M and G are powers of 1000; - is what the module does not measure;\n"
	"among rates a time is a percentage, and 100 is one thread or CPU all the time):\n";

void print_columns(void)
{
	static const struct layout_column help_columns[] = {
		{ "", 1, LAYOUT_WORD }, { "", 7, LAYOUT_WORD }, { "", 14, LAYOUT_WORD }, { "", 0, LAYOUT_WORD }, {}
	};
	const struct layout table = { .file = stdout, .columns = help_columns };

	for (size_t i = 0; i < nr_columns; i++)
		layout_row(&table, "", columns[i].heading, columns[i].key, columns[i].description);
	puts("\nExit status: 0 fine, 1 failed, 2 bad usage.");
}
