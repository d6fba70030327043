// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "check.h"
#include "clock.h"
#include "config.h"
#include "findings/findings.h"
#include "options.h"
#include "output/json.h"
#include "source/source.h"
#include "text.h"

struct check {
	struct selection filter;
	const char *config;
	uint64_t fail_on, interval_ns;
	bool json;

	struct source source;
	struct list findings;
};

static const char usage[] =
	"Usage: ixstat check [options] [seconds]\n"
	"\n"
	"Says what each job on the node wastes and how to fix it, worst first. It watches\n"
	"for that many seconds or, with none, judges the totals since the module was\n"
	"loaded. An ordinary user's check covers only their own processes.\n";

static const char notes[] =
	"It reads the counters, which name no files and time no calls. For those, and for\n"
	"random-io, reread and shared-temp, trace the job: ixstat run --job JOB.\n"
	"\n"
	"Examples:\n"
	"  ixstat check 10                          who wastes this node now?\n"
	"  ixstat check --job 211 --fail-on any     has this job wasted anything so far?\n"
	"\n"
	"Exit status: 0 fine, 1 failed, 2 bad usage, 121 a finding that --fail-on names.\n";

#define IN(member)	offsetof(struct check, member)

static const struct cli_option check_options[] = {
	{ "--job", 0, "LIST", take_names, IN(filter.jobs),
	  "only these jobs, such as 211,slurm:212,'pod:*'" },
	{ "--json", 0, NULL, cli_flag, IN(json), "one object, on one line" },
	{ "--config", 0, "FILE", cli_text, IN(config),
	  "read thresholds and job patterns from here, not\n" CONFIG_PATH },
	{}
};

static void parse(struct check *check, int argc, char **argv)
{
	const struct cli_group groups[] = {
		{ "Options", check_options, check },
		{ NULL, findings_options, &check->fail_on },
		{}
	};
	const struct cli cli = { usage, notes, findings_print_codes, groups, false };
	char **operands = argv + cli_parse(&cli, argc, argv);

	if (*operands)
		check->interval_ns = parse_interval(*operands++);
	if (*operands)
		usage_error("'%s' is one argument too many; see --help", quoted(*operands));
	config_load(check->config);
}

/* Returns the time that the ledger's rises took. Ctrl-C cuts it short. */
static uint64_t observe(struct check *check)
{
	struct source *source = &check->source;
	const struct meta *meta = &source->ledger.meta;

	source->module.kinds = FINDINGS_KINDS;
	source_open(source, &(struct origin){});
	if (!check->interval_ns)
		return meta->time_ns - meta->load_ns;
	if (!source_next(source, check->interval_ns))
		source_read(source);
	if (source->absent)
		module_explain_absence();
	return source_interval_ns(source);
}

static void print_json(const struct check *check, uint64_t elapsed_ns)
{
	struct json_object *object = must(json_object_new_object());
	char time[MOMENT_SIZE];

	format_timestamp(time, &check->source.moment);
	json_object_object_add(object, "host", json_text(check->source.moment.host));
	json_object_object_add(object, "time", json_text(time));
	json_object_object_add(object, "interval_ns", must(json_object_new_uint64(elapsed_ns)));
	json_object_object_add(object, "findings", findings_json(&check->findings));
	json_put(stdout, object);
	putchar('\n');
	json_object_put(object);
}

/* In a line that may be pasted into a shell, a name must not be able to run anything. */
static bool is_one_word(const char *job)
{
	return !job[strspn(job, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:/@-")];
}

static void suggest_trace(const struct finding *worst)
{
	fputs("\nFor the files, and measured times: ", stdout);
	if (!strcmp(worst->job, "/") && worst->pid)
		printf("ixstat run -p %u\n", worst->pid);
	else
		printf("ixstat run --job %s\n", is_one_word(worst->job) ? worst->job : "JOB");
}

static void print_text(const struct check *check, uint64_t elapsed_ns)
{
	size_t count = check->findings.length;
	char number[NUMBER_SIZE] = "No", elapsed[NUMBER_SIZE];

	if (count)
		format_number(number, count);
	format_duration(elapsed, elapsed_ns);
	printf(check->interval_ns ? "%s finding%s in %s.\n" :
				    "%s finding%s in the %s since the module was loaded.\n",
	       number, count == 1 ? "" : "s", elapsed);
	if (!count)
		return;
	putchar('\n');
	findings_print(stdout, &check->findings);
	suggest_trace(check->findings.items[0]);
}

int check_main(int argc, char **argv)
{
	struct check check = {};
	uint64_t elapsed_ns;
	struct node node;
	bool failed;

	parse(&check, argc, argv);
	signal(SIGPIPE, SIG_IGN);
	catch_interrupts();
	elapsed_ns = observe(&check);
	node_measure(&node);
	if (!findings_of_jobs(&check.findings, &check.source.ledger, &check.filter,
			      check.interval_ns ? elapsed_ns : 0, &node) && check.filter.jobs.length)
		warnx("no job that --job names did anything; 'ixstat --by job' lists them");

	(check.json ? print_json : print_text)(&check, elapsed_ns);
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		err(EXIT_FAILURE, "cannot write");
	failed = findings_fail(&check.findings, check.fail_on);
	findings_free(&check.findings);
	selection_free(&check.filter);
	source_close(&check.source);
	return failed ? EXIT_FINDINGS : EXIT_SUCCESS;
}
