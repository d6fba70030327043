// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/findings/rules.h"
#include "cli/groups.h"
#include "lib/parse.h"
#include "lib/text.h"

static void take_when(void *target, const char *option, const char *value)
{
	or_exit(parse_when(option, value, target));
}

const struct cli_option origin_options[] = {
	{ "--file", 'f', "FILE", cli_text, offsetof(struct origin, path),
	  "read this recording, or a directory of rotated ones" },
	{ "--from", 0, "TIME", take_when, offsetof(struct origin, from),
	  "start at this time on the recorded node's clock, such as\n"
	  "14:30 or '2027-01-31 14:30:05'; +90s counts from the\n"
	  "start of the recording, and -2h from its end" },
	{ "--to", 0, "TIME", take_when, offsetof(struct origin, to), "stop at this time" },
	{}
};

void origin_check(const struct origin *origin)
{
	if (!origin->path && origin_has_window(origin))
		usage_error("--from and --to are for a recording; name one with -f");
}

void fail_on_print_codes(void)
{
	puts("\nFindings:");
	for (int i = 0; i < NR_RULES; i++)
		printf("  %-16s %s\n", rules[i].code, rules[i].about);
}

static void take_codes(void *target, const char *option, const char *list)
{
	uint64_t *codes = target;

	for_each_listed(code, list) {
		const struct rule *rule = rule_find(code, strlen(code));

		if (!rule && strcasecmp(code, "any") != 0)
			usage_error("%s: no finding is called '%s'; 'ixstat check --help' lists them",
				    option, quoted(code));
		*codes |= rule ? BIT(rule - rules) : ANY_CODE;
	}
}

const struct cli_option fail_on_options[] = {
	{ "--fail-on", 0, "LIST", take_codes, 0,
	  "exit with 121 on these findings, such as\n"
	  "small-writes,reopen; or on any. Exit with 1 if too\n"
	  "little was seen to rule them out" },
	{}
};
