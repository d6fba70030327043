// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "model/sharing.h"

#define SEPARATORS	",; \t\"'"

static const struct shared_type {
	const char *name;
	bool source_is_name;	/* even if it has no colon. DAOS's, for one, is always "dfuse" */
	const char *source;	/* if set, the type is shared only with this one */
} shared_types[] = {
	{ .name = "nfs", true },
	{ .name = "nfs4", true },
	{ .name = "lustre", true },
	{ .name = "gpfs", true },
	{ .name = "beegfs", true },
	{ .name = "ceph", true },
	{ .name = "fuse.ceph-fuse", true },
	{ .name = "cifs", true },
	{ .name = "smb3", true },
	{ .name = "afs" },
	{ .name = "dvs" },
	{ .name = "panfs" },
	{ .name = "pvfs2" },	/* OrangeFS */
	{ .name = "wekafs" },
	{ .name = "fuse.daos" },
	{ .name = "fuse.glusterfs" },
	{ .name = "fuse.juicefs" },
	{ .name = "fuse.sshfs" },
	{ .name = "fuse", .source = "cvmfs2" },
};

struct rule {
	bool shared;
	char pattern[];	/* of a mount point if it starts with a slash, or else of a type */
};

static struct list site_rules;

const char *sharing_add_rules(struct list *rules, const char *verdict, const char *list)
{
	bool shared = !strcmp(verdict, "shared");

	if (!shared && strcmp(verdict, "local") != 0)
		return "the settings of [mounts] are 'shared' and 'local'";
	while (*(list += strspn(list, SEPARATORS))) {
		size_t length = strcspn(list, SEPARATORS), kept = length;
		struct rule *rule;

		if (*list != '/' && memchr(list, '/', length))
			return "a mount point must start with a slash";
		while (kept > 1 && list[kept - 1] == '/')
			kept--;
		rule = must(calloc(1, sizeof(*rule) + kept + 1));
		rule->shared = shared;
		memcpy(rule->pattern, list, kept);
		list_add(rules, rule);
		list += length;
	}
	return NULL;
}

void sharing_use_rules(struct list *rules)
{
	list_free(&site_rules);
	site_rules = *rules;
	*rules = (struct list){};
}

/* A FUSE type may be given without its "fuse.". */
static bool matches_type(const char *pattern, const char *type)
{
	const char *dot = strchr(type, '.');

	return !fnmatch(pattern, type, FNM_CASEFOLD) || (dot && !fnmatch(pattern, dot + 1, FNM_CASEFOLD));
}

/* The last rule that matches wins, but a rule for the mount point wins over one for the type. */
static const struct rule *find_rule(const struct filesystem *filesystem)
{
	const struct rule *rule, *by_mount = NULL, *by_type = NULL;

	list_for_each(rule, &site_rules) {
		if (*rule->pattern != '/')
			by_type = matches_type(rule->pattern, filesystem->type) ? rule : by_type;
		else if (filesystem->mount && !fnmatch(rule->pattern, filesystem->mount, 0))
			by_mount = rule;
	}
	return by_mount ?: by_type;
}

static const struct shared_type *find_type(const struct filesystem *filesystem)
{
	for (size_t i = 0; i < ARRAY_SIZE(shared_types); i++) {
		const struct shared_type *type = &shared_types[i];

		if (*type->name == *filesystem->type && !strcmp(type->name, filesystem->type) &&
		    (!type->source || !strcmp(type->source, filesystem->source ?: "")))
			return type;
	}
	return NULL;
}

static bool is_shared_itself(const struct filesystem *filesystem)
{
	const struct rule *rule = find_rule(filesystem);

	return rule ? rule->shared : !!find_type(filesystem);
}

bool is_shared(const struct filesystem *filesystem)
{
	const struct filesystem *layer;

	if (filesystem->layers.length && !find_rule(filesystem))
		list_for_each(layer, &filesystem->layers)
			if (is_shared_itself(layer))
				return true;
	return is_shared_itself(filesystem);
}

const char *shared_source(const struct filesystem *filesystem)
{
	const struct shared_type *type = find_type(filesystem);

	if (!type || !filesystem->source)
		return NULL;
	return type->source_is_name || strchr(filesystem->source, ':') ? filesystem->source : NULL;
}
