// SPDX-License-Identifier: GPL-2.0-only
#include "cli/cli.h"
#include "cli/config.h"
#include "cli/groups.h"
#include "cmd/run/run.h"
#include "lib/parse.h"

#define MIB		(1 << 20)
#define DEFAULT_LINGER	(3 * NS_PER_SECOND)
#define DEFAULT_TOP	8

static const char usage[] =
	"Usage: ixstat run [options] [--] COMMAND [ARGUMENT...]\n"
	"       ixstat run [options] -p PID\n"
	"       ixstat run [options] --job JOB\n"
	"       ixstat run [options] -f FILE\n"
	"\n"
	"Follows a command and all its descendants, and says what they did to each file,\n"
	"what was wasted, and how to fix it. The report goes to standard error. Streams,\n"
	"signals and the exit status are the command's own.\n";

static const char notes[] =
	"Examples:\n"
	"  ixstat run -- make -j8                       where does the build's time go?\n"
	"  ixstat run --sizes -- ./solver input.dat     with each file's sizes and times\n"
	"  ixstat run --duration 10 --job 211           ten seconds of a running job\n"
	"  ixstat run --events -p 4242                  each file call, as it happens\n"
	"  ixstat run --json --output run.json -- ./t   every file and process, exactly\n"
	"  ixstat run --record t.ixs -- ./t             keep it, to read again with -f\n"
	"  srun ixstat run --record r.%h.%r.ixs ./t     one file for each rank\n"
	"\n"
	"Exit status: the command's; 126 if it cannot be run, 127 if it is not found;\n"
	"1 if ixstat failed, 2 on bad usage. If the command succeeded, 121 on a finding\n"
	"that --fail-on names, and 1 if ixstat saw too little to rule one out.\n";

/* A number alone is in MiB. */
static void take_buffer(void *target, const char *option, const char *value)
{
	uint64_t bytes;

	or_exit(parse_size(option, value, MIB, &bytes));
	if (bytes & (bytes - 1) || bytes < MIB || bytes > IXSTAT_TRACE_MAX_BUFFER)
		usage_error("%s must be a power of two from 1 up to %d MiB; a bare number means MiB", option,
			    IXSTAT_TRACE_MAX_BUFFER / MIB);
	*(uint64_t *)target = bytes;
}

#define IN(field)	offsetof(struct run_settings, field)

static const struct cli_option following[] = {
	{ "--pid", 'p', "PID", cli_positive, IN(pid),
	  "a running process, with its descendants, until it exits" },
	{ "--job", 0, "JOB", cli_text, IN(job), "a running job, such as 211 or slurm:211, until it ends" },
	{ "--duration", 0, "TIME", cli_period, IN(duration_ns),
	  "with -p or --job, stop after this long" },
	{ "--linger", 0, "TIME", cli_seconds, IN(linger_ns),
	  "wait this long for descendants that outlive it (3s)" },
	{ "--leads", 0, NULL, cli_flag, IN(leads),
	  "of processes that repeat the same calls, trace just one,\n"
	  "and infer the reads and writes of the others" },
	{ "--no-stacks", 0, NULL, cli_flag, IN(no_stacks), "take no stacks, and so name no code" },
	{ "--runtime-frames", 0, NULL, cli_flag, IN(runtime_frames),
	  "name the functions of Java, and of Python 3.12 or later" },
	{ "--buffer", 0, "SIZE", take_buffer, IN(buffer_bytes),
	  "the trace buffer's size; a power of two (8MiB)" },
	{ "--max-rows", 0, "N", cli_positive, IN(max_rows),
	  "the most rows, each of one file and process (1048576)" },
	{}
};

static const struct cli_option recording[] = {
	{ "--record", 0, "FILE", cli_text, IN(record),
	  "keep the trace in this new file too; %h is the host,\n"
	  "and %r the rank" },
	{ "--force", 0, NULL, cli_flag, IN(force), "replace that file if it exists" },
	{ "--file", 'f', "FILE", cli_text, IN(file),
	  "run nothing, and print the report of this recording" },
	{}
};

static const struct cli_option reporting[] = {
	{ "--output", 'o', "FILE", cli_text, IN(output), "write the report here" },
	{ "--json", 0, NULL, cli_flag, IN(json), "one object, with every file and process" },
	{ "--events", 0, NULL, cli_flag, IN(events), "first list the calls one by one" },
	{ "--top", 0, "N", cli_positive, IN(style.top), "rows in each table (8)" },
	{ "--all", 'a', NULL, cli_flag, IN(all), "every row, and the files that it depended on" },
	{ "--sizes", 0, NULL, cli_flag, IN(style.sizes),
	  "show the sizes and times of calls under each file" },
	{ "--config", 0, "FILE", cli_text, IN(config), "read settings from here, not " CONFIG_PATH },
	{}
};

static void check(const struct run_settings *settings)
{
	int subjects = !!settings->command + !!settings->pid + !!settings->job + !!settings->file;

	if (!subjects)
		usage_error("run needs a command, -p, --job or -f; see ixstat run --help");
	if (subjects > 1)
		usage_error("choose one of a command, -p, --job and -f");
	if (settings->file && (settings->record || settings->duration_ns || settings->leads))
		usage_error("-f reads a recording, and takes no --record, --leads or --duration");
	if (settings->runtime_frames && (!settings->command || settings->no_stacks))
		usage_error("--runtime-frames goes with a command, and not with --no-stacks");
	if (settings->force && !settings->record)
		usage_error("--force goes with --record");
	if (settings->pid > INT32_MAX)
		usage_error("-p takes a pid, not %ju", (uintmax_t)settings->pid);
	if (settings->command && settings->duration_ns)
		usage_error("--duration goes with -p or --job; a command is followed to its end");
	if (settings->max_rows > PROFILE_USES_LIMIT)
		usage_error("--max-rows can be at most %d", PROFILE_USES_LIMIT);
}

static void name_files(struct run_settings *settings)
{
	if (settings->record) {
		settings->quiet = launch_pattern_has_rank(settings->record) && !settings->output &&
				  !settings->json && !settings->events;
		settings->record = launch_expand(&settings->launch, settings->record);
		or_exit(settings->record);
	}
	if (settings->output) {
		settings->output = launch_expand(&settings->launch, settings->output);
		or_exit(settings->output);
	}
}

void run_settings_parse(struct run_settings *settings, int argc, char **argv)
{
	const struct cli_group groups[] = {
		{ "Following", following, settings },
		{ "Recordings", recording, settings },
		{ "Report", reporting, settings },
		{ NULL, fail_on_options, &settings->fail_on },
		{}
	};
	const struct cli cli = { usage, notes, fail_on_print_codes, groups, true };
	int first;

	*settings = (struct run_settings){
		.linger_ns = DEFAULT_LINGER,
		.launch = launch_of_process(NULL),
		.max_rows = PROFILE_MAX_USES,
		.style.top = DEFAULT_TOP,
	};
	first = cli_parse(&cli, argc, argv);
	settings->command = first < argc ? argv + first : NULL;
	if (settings->all)
		settings->style.top = UINT64_MAX;
	check(settings);
	name_files(settings);
	if (!settings->file)
		settings->thresholds = config_load(settings->config);
}
