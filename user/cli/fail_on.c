// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/findings/rules.h"
#include "cli/fail_on.h"
#include "lib/text.h"
#include "output/layout.h"

void fail_on_print_codes(void)
{
	static const struct layout_column code_columns[] = {
		{ "", 1, LAYOUT_WORD }, { "", 16, LAYOUT_WORD }, { "", 0, LAYOUT_WORD }, {}
	};
	const struct layout table = { .file = stdout, .columns = code_columns };

	puts("\nFindings:");
	for (int i = 0; i < NR_RULES; i++)
		layout_row(&table, "", rules[i].code, rules[i].about);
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
