// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/findings/rules.h"
#include "cli/fail_on.h"
#include "lib/text.h"

void fail_on_print_codes(void)
{
	puts("\nFindings:");
	for (int i = 0; i < NR_RULES; i++)
		printf("  %-17s%s\n", rules[i].code, rules[i].about);
}

static void take_codes(void *target, const char *option, const char *list)
{
	char *copy = must(strdup(list)), *rest = copy;
	uint64_t *codes = target;

	while (rest) {
		const char *code = strsep(&rest, ",");
		const struct rule *rule = rule_find(code, strlen(code));

		if (!rule && strcasecmp(code, "any") != 0)
			usage_error("%s: no finding is called '%s'; 'ixstat check --help' lists them",
				    option, quoted(code));
		*codes |= rule ? BIT(rule - rules) : ANY_CODE;
	}
	free(copy);
}

const struct cli_option fail_on_options[] = {
	{ "--fail-on", 0, "LIST", take_codes, 0,
	  "exit with 121 on these findings, such as\n"
	  "small-writes,reopen; or on any. Exit with 1 if too\n"
	  "little was seen to rule them out" },
	{}
};
