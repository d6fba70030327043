// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "model/view.h"
#include "text.h"

#define IO	"reads,small_reads,writes,small_writes"

static const struct view views[] = {
	{ "cpu", IXSTAT_KIND_CPU, "cpu", "cpu,online",
	  "cpu,csw,icsw,migr,xcal,resched,wakeups,syscl," IO },
	{ "task", IXSTAT_KIND_TASK, "serial", "tid,pid,serial,uid,user,exited,comm,cgroup",
	  "tid,pid,csw,icsw,xcal,syscl," IO ",comm" },
	{ "process", IXSTAT_KIND_PROCESS, "serial", "pid,serial,uid,user,exited,comm,cgroup",
	  "pid,csw,icsw,xcal,wakeups,syscl," IO ",comm" },
	{ "command", IXSTAT_KIND_PROCESS, "comm", "comm",
	  "comm,csw,icsw,migr,xcal,wakeups,syscl," IO },
};

const struct view *view_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		if (!strcasecmp(name, views[i].name))
			return &views[i];
	return NULL;
}

static bool names(const char *list, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = list; (at = strstr(at, key)); at += length)
		if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ','))
			return true;
	return false;
}

bool view_has(const struct view *view, const struct column *column)
{
	if (column->type == COLUMN_ID || column->type == COLUMN_TEXT)
		return names(view->labels, column->key);
	return view->kind != IXSTAT_KIND_CPU || column->on_cpu;
}

void view_choose(const struct view *view, const char *list, struct list *chosen)
{
	char *copy = must(strdup(list)), *rest = copy;

	while (rest) {
		const char *name = strsep(&rest, ",");
		const struct column *column = column_find(name), *earlier;

		if (!column)
			usage_error("no column is called '%s'; --help lists them", quoted(name));
		if (!view_has(view, column))
			usage_error("--by %s has no column '%s'", view->name, column->key);
		list_for_each(earlier, chosen)
			if (earlier == column)
				usage_error("column '%s' is chosen twice", column->key);
		list_add(chosen, (void *)column);
	}
	free(copy);
}

void view_choose_all(const struct view *view, struct list *chosen)
{
	for (size_t i = 0; i < nr_columns; i++)
		if (view_has(view, &columns[i]) && strcmp(columns[i].key, "user") != 0)
			list_add(chosen, (void *)&columns[i]);
}
