// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <pwd.h>
#include <string.h>

#include "config.h"
#include "options.h"
#include "text.h"

#define MIN_INTERVAL	0.01
#define MAX_INTERVAL	1e6
#define MAX_ID		(NO_ID - 1)
#define DIGITS		"0123456789"

enum { BY = 256, JOB, MOUNT, SORT, TOP, SIZES, JSON, CSV, CONFIG };

static const struct option long_options[] = {
	{ "by", required_argument, NULL, BY },
	{ "cpu", required_argument, NULL, 'P' },
	{ "pid", required_argument, NULL, 'p' },
	{ "user", required_argument, NULL, 'u' },
	{ "command", required_argument, NULL, 'C' },
	{ "job", required_argument, NULL, JOB },
	{ "mount", required_argument, NULL, MOUNT },
	{ "all", no_argument, NULL, 'a' },
	{ "columns", required_argument, NULL, 'o' },
	{ "sort", required_argument, NULL, SORT },
	{ "top", required_argument, NULL, TOP },
	{ "wide", no_argument, NULL, 'w' },
	{ "sizes", no_argument, NULL, SIZES },
	{ "config", required_argument, NULL, CONFIG },
	{ "json", no_argument, NULL, JSON },
	{ "csv", no_argument, NULL, CSV },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

/* What cannot be judged until the view is known. */
struct pending {
	struct list column_lists;
	const char *sort, *config, *default_view;
	/* The option as the user knows it, if one was given that needs such rows. */
	const char *cpu_filter, *pid_filter, *comm_filter, *owner_filter;
};

/* Reads digits at *@text, and moves it past them. */
static bool take_number(const char **text, uint64_t max, uint64_t *number)
{
	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, (char **)text, 10);
	return !errno && *number <= max;
}

static uint64_t parse_positive(const char *what, const char *text)
{
	const char *rest = text;
	uint64_t number;

	if (!take_number(&rest, INT64_MAX, &number) || *rest || !number)
		usage_error("%s must be a whole number above 0, not '%s'", what, quoted(text));
	return number;
}

static uint64_t parse_interval(const char *text)
{
	char *rest;
	double seconds = strtod(text, &rest);

	if (isalpha((unsigned char)*text))
		usage_error("unknown command '%s'; see --help", quoted(text));
	if (text[strspn(text, DIGITS ".")] || *rest || seconds < MIN_INTERVAL ||
	    seconds > MAX_INTERVAL)
		usage_error("the interval must be from %g to %.0f seconds, not '%s'", MIN_INTERVAL,
			    MAX_INTERVAL, quoted(text));
	return (uint64_t)(seconds * NS_PER_SECOND + 0.5);
}

static bool parse_range(const char *text, struct range *range)
{
	uint64_t first, last;

	if (!take_number(&text, MAX_ID, &first))
		return false;
	last = first;
	if (*text == '-') {
		text++;
		if (!take_number(&text, MAX_ID, &last))
			return false;
	}
	*range = (struct range){ first, last };
	return !*text && first <= last;
}

static bool parse_user(const char *text, struct range *range)
{
	const struct passwd *account;

	if (parse_range(text, range))
		return true;
	account = getpwnam(text);
	if (!account)
		usage_error("no user is called '%s'", quoted(text));
	*range = (struct range){ account->pw_uid, account->pw_uid };
	return true;
}

static void parse_ids(struct list *ranges, int letter, const char *list)
{
	char *copy = must(strdup(list)), *rest = copy;

	while (rest && strcmp(list, "ALL") != 0) {
		struct range *range = must(malloc(sizeof(*range)));

		list_add(ranges, range);
		if (!(letter == 'u' ? parse_user : parse_range)(strsep(&rest, ","), range))
			usage_error("-%c takes ALL or a list such as 1,2,4-7, not '%s'", letter,
				    quoted(list));
	}
	free(copy);
}

static void parse_names(struct list *names, const char *option, const char *list)
{
	char *copy = must(strdup(list)), *rest = copy;

	while (rest) {
		char *name = strsep(&rest, ",");

		if (!*name)
			usage_error("%s takes a list of names, not '%s'", option, quoted(list));
		/* The shell's completion adds a slash to a mount point. */
		for (size_t end = strlen(name) - 1; end && name[end] == '/'; end--)
			name[end] = '\0';
		list_add(names, must(strdup(name)));
	}
	free(copy);
}

static void parse_pattern(struct selection *selection, const char *pattern)
{
	char reason[64];
	int error;

	if (selection->comm)
		usage_error("-C can be given once; use 'one|other'");
	selection->comm = must(malloc(sizeof(*selection->comm)));
	error = regcomp(selection->comm, pattern, REG_EXTENDED | REG_NOSUB);
	if (error) {
		regerror(error, selection->comm, reason, sizeof(reason));
		usage_error("-C '%s': %s", quoted(pattern), reason);
	}
}

static void set_format(struct options *options, const struct format *format)
{
	if (options->format != &table_format && options->format != format)
		usage_error("choose one of --json and --csv");
	options->format = format;
}

/* Returns false if the option is no filter. */
static bool parse_filter(struct selection *selection, struct pending *pending, int option)
{
	switch (option) {
	case 'P':
		parse_ids(&selection->cpus, option, optarg);
		pending->cpu_filter = "-P";
		return true;
	case 'p':
		parse_ids(&selection->pids, option, optarg);
		pending->pid_filter = "-p";
		return true;
	case 'C':
		parse_pattern(selection, optarg);
		pending->comm_filter = "-C";
		return true;
	case 'u':
		parse_ids(&selection->uids, option, optarg);
		pending->owner_filter = "-u";
		return true;
	case JOB:
		parse_names(&selection->jobs, "--job", optarg);
		pending->owner_filter = "--job";
		return true;
	case MOUNT:
		parse_names(&selection->mounts, "--mount", optarg);
		return true;
	default:
		return false;
	}
}

static void parse_option(struct options *options, struct pending *pending, int option)
{
	struct selection *selection = &options->selection;

	switch (option) {
	case BY:
		selection->view = view_find(optarg);
		if (!selection->view)
			usage_error("no view is called '%s'; --help lists what --by takes",
				    quoted(optarg));
		break;
	case 'w':
		options->wide = true;
		break;
	case SIZES:
		options->sizes = true;
		break;
	case CONFIG:
		pending->config = optarg;
		break;
	case 'a':
		selection->idle_too = true;
		break;
	case 'o':
		list_add(&pending->column_lists, optarg);
		break;
	case SORT:
		pending->sort = optarg;
		break;
	case TOP:
		selection->top = parse_positive("--top", optarg);
		break;
	case JSON:
	case CSV:
		set_format(options, option == JSON ? &json_format : &csv_format);
		break;
	case 'h':
		print_help();
		exit(EXIT_SUCCESS);
	default:
		printf("ixstat, interface version %d\n", IXSTAT_VERSION);
		exit(EXIT_SUCCESS);
	}
}

/* getopt's own messages would print a hostile word as it is. */
static _Noreturn void refuse_option(int problem, const char *word)
{
	char letter[] = { '-', (char)optopt, '\0' };

	if (problem == ':')
		usage_error("%s needs a value", quoted(word));
	if (optopt && strncmp(word, "--", 2) != 0)
		word = letter;
	usage_error("bad option '%s'; see --help", quoted(word));
}

static const char *implied_view(const struct options *options, const struct pending *pending)
{
	if (options->selection.mounts.length)
		return "job,mount";
	if (pending->pid_filter || pending->comm_filter || pending->owner_filter || options->sizes)
		return "process";
	return pending->cpu_filter ? "cpu" : pending->default_view;
}

static void require(const struct view *view, const char *option, bool applies)
{
	if (option && !applies)
		usage_error("%s does not apply to --by %s", option, view->name);
}

static void choose_view(struct options *options, const struct pending *pending)
{
	struct selection *selection = &options->selection;
	const struct view *view = selection->view ?: view_find(implied_view(options, pending));
	bool cpus = view->kind == IXSTAT_KIND_CPU, calls = view->kind == IXSTAT_KIND_SYSCALL;
	bool tasks = view->kind == IXSTAT_KIND_TASK || view->kind == IXSTAT_KIND_PROCESS;

	require(view, pending->cpu_filter, cpus);
	require(view, pending->pid_filter, tasks || calls);
	require(view, pending->comm_filter, tasks);
	require(view, pending->owner_filter, !cpus && !calls);
	require(view, options->sizes ? "--sizes" : NULL, !cpus && !calls);
	if (calls && selection->pids.length && !selection_only_pid(selection))
		usage_error("--by syscall watches the tree under one process; give -p one pid");

	selection->view = selection->mounts.length ? view_on_mounts(view) : view;
	if (!selection->view)
		usage_error("--mount does not apply to --by %s; try --by job,mount", view->name);
}

static void choose_columns(struct options *options, const struct pending *pending)
{
	const struct view *view = options->selection.view;
	const char *names;

	list_for_each(names, &pending->column_lists)
		view_choose(view, names, &options->columns);
	if (!options->columns.length && options->format->for_programs)
		view_choose_all(view, &options->columns);
	if (!options->columns.length)
		view_choose(view, options->wide ? view->wide : view->table, &options->columns);
}

static void choose_sort(struct options *options, const struct pending *pending)
{
	struct selection *selection = &options->selection;
	const char *name = pending->sort ?: (options->wide ? selection->view->wide_sort : NULL);
	struct list sort = {};

	if (!name)
		return;
	view_choose(selection->view, name, &sort);
	selection->sort = sort.items[0];
	if (sort.length > 1 || selection->sort->type == COLUMN_SIZES)
		usage_error("--sort takes one column, and not a histogram");
	free(sort.items);
}

void options_parse_for(struct options *options, int argc, char **argv, const char *default_view)
{
	struct pending pending = { .default_view = default_view };
	int option;

	*options = (struct options){ .format = &table_format };
	optind = 0;
	while ((option = getopt_long(argc, argv, ":P:p:u:C:ao:whV", long_options, NULL)) != -1) {
		if (option == '?' || option == ':')
			refuse_option(option, argv[optind - 1]);
		if (!parse_filter(&options->selection, &pending, option))
			parse_option(options, &pending, option);
	}
	if (optind < argc)
		options->interval_ns = parse_interval(argv[optind++]);
	if (optind < argc)
		options->count = parse_positive("the count", argv[optind++]);
	if (optind < argc)
		usage_error("'%s' is one argument too many; see --help", quoted(argv[optind]));

	choose_view(options, &pending);
	choose_columns(options, &pending);
	choose_sort(options, &pending);
	selection_use(&options->selection, &options->columns);
	free(pending.column_lists.items);
	config_load(pending.config);
}

void options_parse(struct options *options, int argc, char **argv)
{
	options_parse_for(options, argc, argv, "cpu");
}

void options_free(struct options *options)
{
	selection_free(&options->selection);
	free(options->columns.items);
}
