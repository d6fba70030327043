// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <locale.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "lib/intern.h"
#include "lib/util.h"
#include "model/jobs.h"

#define END	"(/|$)"
#define DIGEST	"([0-9a-f]{12})[0-9a-f]*"

struct layout {
	const char *system, *pattern;
	int group;		/* the parentheses that hold the job's id */
	void (*tidy)(char *id);
	const char *clue;	/* part of any match, since most nodes need few of these compiled */
	regex_t *regex;
};

/* A dash would start a new level of slices, so the kubelet writes an underscore. */
static void restore_dashes(char *id)
{
	while ((id = strchr(id, '_')))
		*id = '-';
}

/* systemd writes \xHH, and puts an underscore before a name that the kernel might use. */
static void unescape_unit(char *id)
{
	for (const char *at = id + (*id == '_'); (*id = *at); id++, at++) {
		if (at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
		    isxdigit((unsigned char)at[3]) && strncmp(at + 2, "00", 2) != 0) {
			*id = (char)strtol((char[]){ at[2], at[3], '\0' }, NULL, 16);
			at += 3;
		}
	}
}

static struct layout known[] = {
	{ "slurm", "/slurm(_[^/]*)?/uid_[0-9]+/job_([0-9]+)" END, 2, .clue = "/slurm" },
	{ "slurm", "[/_]slurmstepd\\.scope/job_([0-9]+)" END, 1, .clue = "slurmstepd" },
	{ "slurm", "[/_]slurmstepd\\.scope/(s[0-9A-Z]{13})" END, 1, .clue = "slurmstepd" },
	{ "pbs", "/pbs_jobs\\.service/(jobid|jobs)/([^/]+)", 2, .clue = "/pbs_jobs" },
	{ "lsf", "/lsf/[^/]+/job\\.([0-9]+(\\[[0-9]+])?)([./]|$)", 1, .clue = "/lsf/" },
	{ "pod", "/kubepods(/burstable|/besteffort)?/pod([^/]+)", 2, .clue = "kubepods" },
	{ "pod", "[/-]kubepods(-burstable|-besteffort)?-pod([^/]+)\\.slice" END, 2, restore_dashes,
	  .clue = "kubepods" },
	{ "container", "/docker/" DIGEST END, 1, .clue = "/docker/" },
	{ "container", "/docker-" DIGEST "\\.scope" END, 1, .clue = "/docker-" },
	{ "container", "/libpod-" DIGEST "(\\.scope)?" END, 1, .clue = "/libpod-" },
};

/* The last resort, since schedulers keep their jobs inside a unit of their own. */
static struct layout unit = {
	NULL, "/([^/]+\\.(service|scope|socket|mount|swap))" END, 1, unescape_unit, .clue = ".",
};

static struct list site_layouts;

/* Paths are bytes, and in UTF-8 no pattern would match one that is not a character. */
static locale_t use_bytes(void)
{
	static locale_t bytes;

	if (!bytes)
		bytes = must(newlocale(LC_ALL_MASK, "C", NULL));
	return uselocale(bytes);
}

static int compile(struct layout *layout)
{
	layout->regex = must(malloc(sizeof(*layout->regex)));
	return regcomp(layout->regex, layout->pattern, REG_EXTENDED);
}

const char *jobs_add_pattern(struct list *patterns, const char *system, const char *pattern)
{
	struct layout layout = { intern(system), intern(pattern), 1, .clue = "" };
	locale_t before = use_bytes();
	int error = compile(&layout);
	static char reason[64];

	uselocale(before);
	if (!error && layout.regex->re_nsub) {
		list_add(patterns, memdup(&layout, sizeof(layout)));
		return NULL;
	}
	if (error)
		regerror(error, layout.regex, reason, sizeof(reason));
	else
		regfree(layout.regex);
	free(layout.regex);
	return error ? reason : "the pattern needs (parentheses) around the job's id";
}

void jobs_free_patterns(struct list *patterns)
{
	struct layout *layout;

	list_for_each(layout, patterns) {
		regfree(layout->regex);
		free(layout->regex);
	}
	list_free(patterns);
}

void jobs_use_patterns(struct list *patterns)
{
	jobs_free_patterns(&site_layouts);
	site_layouts = *patterns;
	*patterns = (struct list){};
}

struct match {
	const struct layout *layout;
	regmatch_t id;
};

/* The outermost wins, since a job may hold containers. Of equals, the first. */
static void try_layout(struct layout *layout, const char *path, struct match *best)
{
	regmatch_t groups[3], *id = &groups[layout->group];

	if (!strstr(path, layout->clue))
		return;
	if (!layout->regex && compile(layout))
		must(NULL);
	if (regexec(layout->regex, path, ARRAY_SIZE(groups), groups, 0) || id->rm_so == id->rm_eo)
		return;
	if (!best->layout || id->rm_so < best->id.rm_so)
		*best = (struct match){ layout, *id };
}

const char *job_name(const char *path)
{
	locale_t before = use_bytes();
	struct match best = {};
	struct layout *layout;
	const char *name;
	char *id, *whole = NULL;

	list_for_each(layout, &site_layouts)
		try_layout(layout, path, &best);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		try_layout(&known[i], path, &best);
	if (!best.layout)
		try_layout(&unit, path, &best);
	uselocale(before);
	if (!best.layout)
		return intern_loosely(path);

	id = must(strndup(path + best.id.rm_so, best.id.rm_eo - best.id.rm_so));
	if (best.layout->tidy)
		best.layout->tidy(id);
	if (best.layout->system && asprintf(&whole, "%s:%s", best.layout->system, id) < 0)
		must(NULL);
	name = intern_loosely(whole ?: id);
	free(whole);
	free(id);
	return name;
}
