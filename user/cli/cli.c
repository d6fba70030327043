// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>

#include "cli/cli.h"
#include "lib/parse.h"
#include "lib/text.h"

#define MIN_PERIOD_NS	(NS_PER_SECOND / 100)
#define MAX_OPTIONS	64
#define FIRST_LONG_CODE	256
#define HELP_COLUMN	24

/* The same options, as getopt wants them. */
struct parser {
	char letters[2 * MAX_OPTIONS + 3];
	struct option longs[MAX_OPTIONS + 1];
	const struct cli_option *options[MAX_OPTIONS];
	char *settings[MAX_OPTIONS];
	int count;
};

static const struct cli_option help_option = { "--help", 'h', .help = "print this help" };

void or_exit(bool fine)
{
	if (!fine)
		errx(error_status(), "%s", error_message());
}

void refuse_operands(char *const *operands)
{
	if (*operands)
		usage_error("'%s' is one argument too many; see --help", quoted(*operands));
}

void parse_schedule(char *const *operands, uint64_t *interval_ns, uint64_t *count)
{
	if (*operands)
		cli_period(interval_ns, "the interval", *operands++);
	if (*operands && count)
		cli_positive(count, "the count", *operands++);
	refuse_operands(operands);
}

void cli_flag(void *target, const char *option UNUSED, const char *value UNUSED)
{
	*(bool *)target = true;
}

void cli_text(void *target, const char *option UNUSED, const char *value)
{
	*(const char **)target = value;
}

void cli_texts(void *target, const char *option UNUSED, const char *value)
{
	list_add(target, (char *)value);
}

void cli_positive(void *target, const char *option, const char *value)
{
	or_exit(parse_number(option, value, 1, INT64_MAX, target));
}

void cli_seconds(void *target, const char *option, const char *value)
{
	or_exit(parse_duration(option, value, 0, target));
}

void cli_period(void *target, const char *option, const char *value)
{
	or_exit(parse_duration(option, value, MIN_PERIOD_NS, target));
}

void cli_size(void *target, const char *option, const char *value)
{
	or_exit(parse_size(option, value, 1, target));
}

static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("%s %s", option->name, option->value ?: "");
	/* Two spaces must follow, since the man page finds the end of the option by them. */
	if (width + 2 > HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	for (const char *line = option->help; *line; width = 0) {
		int length = (int)strcspn(line, "\n");

		printf("%*s%.*s\n", HELP_COLUMN - width, "", length, line);
		line += length + !!line[length];
	}
}

static _Noreturn void print_help(const struct cli *cli)
{
	fputs(cli->usage, stdout);
	for (const struct cli_group *group = cli->groups; group->options; group++) {
		if (group->title)
			printf("\n%s:\n", group->title);
		for (const struct cli_option *option = group->options; option->name; option++)
			print_option(option);
	}
	print_option(&help_option);
	if (cli->notes)
		printf("\n%s", cli->notes);
	if (cli->print_more)
		cli->print_more();
	exit(EXIT_SUCCESS);
}

static void add_option(struct parser *parser, const struct cli_option *option, void *settings)
{
	int index = parser->count++;

	if (index == MAX_OPTIONS)
		abort();
	parser->options[index] = option;
	parser->settings[index] = settings;
	parser->longs[index] = (struct option){
		.name = option->name + strlen("--"),
		.has_arg = option->value ? required_argument : no_argument,
		.val = option->letter ?: FIRST_LONG_CODE + index,
	};
	if (option->letter)
		sprintf(strchr(parser->letters, '\0'), "%c%s", option->letter,
			option->value ? ":" : "");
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

static void take_option(const struct parser *parser, int code)
{
	for (int i = 0; i < parser->count; i++) {
		const struct cli_option *option = parser->options[i];

		if (parser->longs[i].val == code)
			option->take(parser->settings[i] + option->offset, option->name, optarg);
	}
}

int cli_parse(const struct cli *cli, int argc, char **argv)
{
	struct parser parser = {};
	int code;

	strcpy(parser.letters, cli->stops_at_operand ? "+:" : ":");
	for (const struct cli_group *group = cli->groups; group->options; group++)
		for (const struct cli_option *option = group->options; option->name; option++)
			add_option(&parser, option, group->settings);
	add_option(&parser, &help_option, NULL);

	optind = 0;
	while ((code = getopt_long(argc, argv, parser.letters, parser.longs, NULL)) != -1) {
		if (code == '?' || code == ':')
			refuse_option(code, argv[optind - 1]);
		if (code == help_option.letter)
			print_help(cli);
		take_option(&parser, code);
	}
	return optind;
}
