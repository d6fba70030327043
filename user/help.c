// SPDX-License-Identifier: GPL-2.0-only
#include "config.h"
#include "options.h"

static const char usage[] =
	"Usage: ixstat [options] [interval [count]]\n"
	"       ixstat top [options] [interval]     a live screen; ? lists its keys\n"
	"\n"
	"Shows switches, cross-calls, waits and file calls, as the ixstat module counts\n"
	"them. With an interval in seconds it shows rates, and an average at the end.\n"
	"Without one it shows totals since the module was loaded. An ordinary user sees\n"
	"only their own tasks, and no system calls or I/O for a CPU.\n"
	"\n"
	"Rows:\n"
	"      --by VIEW         cpu (the default), task, process, command or syscall;\n"
	"                        or any of job, user, cgroup and mount, as in job,mount\n"
	"  -P, --cpu LIST        only these CPUs, such as 0,2,4-7\n"
	"  -p, --pid LIST        only these processes; implies --by process\n"
	"  -u, --user LIST       only these users, by name or number; likewise\n"
	"  -C, --command REGEX   only names that match; likewise\n"
	"      --job LIST        only these jobs, such as 211,slurm:212,'pod:*'; likewise\n"
	"      --mount LIST      only these mount points or types, or those that are\n"
	"                        'shared'; implies --by job,mount\n"
	"  -a, --all             idle rows too\n"
	"      --sort COLUMN     largest count first (the default is busiest first)\n"
	"      --top N           only the first N rows\n"
	"\n"
	"Output:\n"
	"  -o, --columns LIST    these columns, by key or heading\n"
	"  -w, --wide            where the time goes; for mounts, bytes and rarer calls\n"
	"      --sizes           draw the sizes of reads and writes under each row\n"
	"      --json            an object a line, with exact counts for the interval\n"
	"      --csv             the same as CSV\n"
	"      --config FILE     read job patterns from here, not " CONFIG_PATH "\n"
	"  -h, --help            this text\n"
	"  -V, --version         the interface version that the module must have\n"
	"\n"
	"--by syscall counts only while it runs: without an interval, until Ctrl-C. With\n"
	"-p it takes that process and its descendants, and totals come when it exits.\n"
	"\n"
	"Examples:\n"
	"  ixstat 1                                        each CPU, each second\n"
	"  ixstat --by job,mount --mount shared 5          which job is drowning NFS?\n"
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

void print_help(void)
{
	fputs(usage, stdout);
	for (size_t i = 0; i < nr_columns; i++)
		printf("  %-8s%-14s%s\n", columns[i].heading, columns[i].key,
		       columns[i].description);
	puts("\nExit status: 0 fine, 1 failed, 2 bad usage.");
}
