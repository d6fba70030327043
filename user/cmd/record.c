// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "lib/clock.h"
#include "lib/intern.h"
#include "lib/log.h"
#include "lib/progress.h"
#include "lib/text.h"
#include "source/source.h"

#define DEFAULT_KEPT	9
/* A reader holds all the files open at once. */
#define MAX_KEPT	500

struct settings {
	const char *path, *config;
	uint64_t interval_ns, count;
	uint64_t max_size, max_age_ns, keep;	/* all 0 without rotation */
	bool force, syscalls;
};

struct recorder {
	struct settings settings;
	struct source source;
	struct sampler sampler;
	struct writer writer;
	struct host_facts host;
	struct sample_head head;
	uint64_t opened_ns;
};

#define IN(field)	offsetof(struct settings, field)

static const struct cli_option record_options[] = {
	{ "--force", 0, NULL, cli_flag, IN(force), "replace FILE if it exists" },
	{ "--syscalls", 0, NULL, cli_flag, IN(syscalls),
	  "keep calls by name too, for --by syscall; this slows\n"
	  "every system call on the node a little" },
	{ "--rotate-size", 0, "SIZE", cli_size, IN(max_size),
	  "begin a new FILE once it has this size, such as 64MiB" },
	{ "--rotate-age", 0, "TIME", cli_period, IN(max_age_ns),
	  "begin a new FILE once it has this age, such as 6h" },
	{ "--keep", 0, "N", cli_positive, IN(keep),
	  "keep N old files, as FILE.1 to FILE.N (default 9)" },
	{ "--config", 0, "FILE", cli_text, IN(config),
	  "read job patterns and thresholds from here, not\n" CONFIG_PATH },
	{}
};

static const char usage[] =
	"Usage: ixstat record [options] FILE [interval [count]]\n"
	"\n"
	"Keeps every counter that you may see in FILE, each second unless an interval is\n"
	"given, until Ctrl-C. The views, top and check read it with -f, on any machine.\n";

static const char notes[] =
	"With any of --rotate-size, --rotate-age and --keep, a recording that is there\n"
	"already is rotated too. -f takes the directory, and plays all of them as one.\n"
	"\n"
	"Examples:\n"
	"  ixstat record night.ixs 10                      a sample every 10 s\n"
	"  ixstat -f night.ixs --by job 60                 each job, minute by minute\n"
	"  ixstat -f night.ixs --by command --from 02:00 --to 02:15\n"
	"  ixstat top -f night.ixs --from 02:00            step through it with [ and ]\n"
	"\n"
	"Exit status: 0 fine, 1 failed, 2 bad usage.\n";

static void parse(struct settings *settings, int argc, char **argv)
{
	const struct cli_group groups[] = { { "Options", record_options, settings }, {} };
	const struct cli cli = { .usage = usage, .notes = notes, .groups = groups };
	char **operands = argv + cli_parse(&cli, argc, argv);

	if (!*operands || !**operands || !strcmp(*operands, "-"))
		usage_error("record needs the name of a file; see 'ixstat record --help'");
	settings->path = *operands++;
	settings->interval_ns = NS_PER_SECOND;
	parse_schedule(operands, &settings->interval_ns, &settings->count);
	if (!settings->keep && (settings->max_size || settings->max_age_ns))
		settings->keep = DEFAULT_KEPT;
	if (settings->keep > MAX_KEPT)
		usage_error("--keep can be %d at most", MAX_KEPT);
	if (settings->keep && settings->force)
		usage_error("--force does not go with rotation, which keeps the old file");
}

/* Returns false if there is none. The next sample then has these counts too. */
static bool take_sample(struct recorder *recorder)
{
	struct source *source = &recorder->source;

	/* Totals would count a dropped cgroup twice: in its row, and in the remainder. */
	if (!source->absent && ledger_lingers(&source->ledger)) {
		source->module.whole = true;
		source_read(source);
		source->module.whole = false;
	}
	recorder->head = (struct sample_head){
		.meta = source->ledger.meta,
		.moment = source->moment,
		.host = recorder->host,
		.clock_ns = monotonic_ns(),
		.interval_ns = recorder->settings.interval_ns,
		.kinds = source->module.kinds,
		.absent = source->absent,
	};
	return !source_failed(source) && source->ledger.meta.time_ns;
}

static void write_sample(struct recorder *recorder)
{
	or_exit(sampler_write(&recorder->sampler, &recorder->writer, &recorder->head,
			      &recorder->source.ledger));
	/* After a key sample, the sampler holds no name that the ledger does not. */
	if (recorder->sampler.since_key == 1) {
		ledger_prune(&recorder->source.ledger);
		intern_sweep();
	}
}

static const char *rotated_name(const char *path, unsigned int age)
{
	return age ? intern_printf("%s.%u", path, age) : path;
}

/* Exits if the name belongs to anything but a finished recording of a node. */
static bool is_taken(const char *path)
{
	struct stat status;

	if (lstat(path, &status))
		return false;
	/* A crash can leave a new file empty. */
	if (!S_ISREG(status.st_mode) || (status.st_size && recording_kind_of(path) != RECORDING_OF_NODE))
		errx(EXIT_FAILURE, "will not rotate %s: it is not a node's recording", quoted_path(path));
	or_exit(check_not_being_written(path));
	return true;
}

/* FILE becomes FILE.1, and so on up to @keep. Nothing is moved until every name is checked. */
static void rotate(const char *path, unsigned int keep)
{
	unsigned int first_free = keep;

	for (unsigned int age = keep + 1; age--;)
		if (!is_taken(rotated_name(path, age)))
			first_free = age;
	for (unsigned int age = first_free; age; age--)
		if (rename(rotated_name(path, age - 1), rotated_name(path, age)) && errno != ENOENT)
			err(EXIT_FAILURE, "cannot rotate %s", quoted_path(rotated_name(path, age - 1)));
}

/* It begins with the latest sample, so that no interval lies between two files. */
static void open_file(struct recorder *recorder)
{
	const struct settings *settings = &recorder->settings;

	if (settings->keep)
		rotate(settings->path, settings->keep);
	or_exit(writer_create(&recorder->writer, settings->path, RECORDING_OF_NODE,
			      WRITER_DURABLE | (settings->force ? WRITER_REPLACE : 0)));
	recorder->opened_ns = recorder->head.clock_ns;
	recorder->sampler.since_key = 0;
	write_sample(recorder);
}

static bool is_full(const struct recorder *recorder)
{
	const struct settings *settings = &recorder->settings;
	uint64_t age_ns = recorder->head.clock_ns - recorder->opened_ns;

	return (settings->max_size && recorder->writer.size >= settings->max_size) ||
	       (settings->max_age_ns && age_ns + settings->interval_ns / 2 >= settings->max_age_ns);
}

static void record(struct recorder *recorder)
{
	const struct settings *settings = &recorder->settings;

	for (uint64_t done = 1;; done++) {
		bool interrupted = !source_next(&recorder->source, settings->interval_ns), sampled;

		if (interrupted)
			source_read(&recorder->source);
		sampled = take_sample(recorder);
		if (sampled)
			write_sample(recorder);
		if (interrupted || done == settings->count)
			return;
		if (sampled && is_full(recorder)) {
			or_exit(writer_close(&recorder->writer));
			open_file(recorder);
		}
		if (settings->count)
			progress_show("recording", done, settings->count);
	}
}

int record_main(int argc, char **argv)
{
	static struct recorder recorder;
	const struct settings *settings = &recorder.settings;

	parse(&recorder.settings, argc, argv);
	recorder.host.thresholds = config_load(settings->config).lines;
	recorder.source.module.kinds = STANDING_KINDS |
				       (settings->syscalls ? BIT(IXSTAT_KIND_SYSCALL) : 0);
	log_take_stderr();
	catch_interrupts();
	/* No stream can block the recorder, so it needs no alarm and always closes its file. */
	signal(SIGALRM, SIG_IGN);
	host_measure(&recorder.host);
	or_exit(source_open(&recorder.source, &(struct origin){}) && take_sample(&recorder));
	recorder.source.retries = true;
	open_file(&recorder);
	if (!settings->count && isatty(STDERR_FILENO))
		warnx("recording to %s until Ctrl-C", quoted_path(settings->path));
	record(&recorder);
	or_exit(writer_close(&recorder.writer));
	return EXIT_SUCCESS;
}
