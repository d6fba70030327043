// SPDX-License-Identifier: GPL-2.0-only
/* The table of rules, and how users name them: in settings, and in --fail-on. */
#include <string.h>

#include "analysis/findings/rules.h"
#include "lib/text.h"

/* Calls a second. Fewer hurt no server, for however long they go on. */
#define STORM_RATE	100

#define DEFINE_RULE(id, name, code, subject, counter, count, share, about)		\
	{ code, about, SUBJECT_##subject, IXSTAT_##counter, weigh_##name, explain_##name, \
	  count, RULE_##id == RULE_METADATA_STORM ? STORM_RATE : 0, (share) / 100.0, false },

struct rule rules[NR_RULES] = { RULES(DEFINE_RULE) };
static char *settings;

static struct rule *find_rule(const char *code, size_t length)
{
	for (int i = 0; i < NR_RULES; i++)
		if (!strncasecmp(code, rules[i].code, length) && !rules[i].code[length])
			return &rules[i];
	return NULL;
}

const struct rule *rule_of(const struct finding *finding)
{
	return find_rule(finding->code, strlen(finding->code));
}

void findings_print_codes(void)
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
		const struct rule *rule = find_rule(code, strlen(code));

		if (!rule && strcasecmp(code, "any") != 0)
			usage_error("%s: no finding is called '%s'; 'ixstat check --help' lists them",
				    option, quoted(code));
		*codes |= rule ? BIT(rule - rules) : ANY_CODE;
	}
	free(copy);
}

const struct cli_option findings_options[] = {
	{ "--fail-on", 0, "LIST", take_codes, 0,
	  "exit with 121 on these findings, such as\n"
	  "small-writes,reopen; or on any. Exit with 1 if too\n"
	  "little was seen to rule them out" },
	{}
};

uint64_t findings_codes(const struct list *findings)
{
	const struct finding *finding;
	uint64_t codes = 0;

	list_for_each(finding, findings)
		codes |= BIT(rule_of(finding) - rules);
	return codes;
}

static const char *set_number(uint64_t *number, const char *value)
{
	if (!take_number(&value, INT64_MAX, number) || *value)
		return "takes a whole number, in digits alone";
	return NULL;
}

/* The sign is needed, since 0.5 could mean half. */
static const char *set_share(double *share, const char *value)
{
	size_t length = strspn(value, "0123456789.");
	char *rest;

	*share = strtod(value, &rest) / 100;
	if (!length || rest != value + length || strcmp(rest + strspn(rest, " "), "%") != 0 ||
	    *share > 1)
		return "takes a percentage up to 100%, such as 5% or 0.5%";
	return NULL;
}

static const char *set(const char *name, const char *value)
{
	const char *setting = strchrnul(name, '.');
	struct rule *rule = find_rule(name, setting - name);

	if (!rule)
		return "names no finding; 'ixstat check --help' lists them";
	if (!strcasecmp(setting, ".count"))
		return set_number(&rule->least_count, value);
	if (!strcasecmp(setting, ".rate"))
		return set_number(&rule->least_rate, value);
	if (!strcasecmp(setting, ".share"))
		return set_share(&rule->least_share, value);
	if (*setting)
		return "is no setting; a finding has .count, .share and .rate";
	rule->off = !strcasecmp(value, "off");
	return rule->off || !strcasecmp(value, "on") ? NULL : "takes on or off";
}

const char *findings_set(const char *name, const char *value)
{
	const char *problem = set(name, value);

	if (!problem)
		say(&settings, "%s=%s\n", name, value);
	return problem;
}

const char *findings_settings(void)
{
	return settings;
}
