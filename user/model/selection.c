// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "model/selection.h"

void selection_use(struct selection *selection, const struct list *shown)
{
	const struct column *column;

	selection->counters = selection->sort ? selection->sort->counters : 0;
	list_for_each(column, shown)
		selection->counters |= column->counters;
}

/* Nearly every thread of a node is in an idle wait, so to show those waits is not to ask for them. */
uint64_t selection_telling_waits(const struct selection *selection)
{
	uint64_t wanted = selection->counters & (selection->pids.length ? UINT64_MAX : ~IDLE_WAITS);

	return BLOCKED_WAITS | (WAIT_COUNTERS & (wanted | (selection->sort ? selection->sort->counters : 0)));
}

uint32_t selection_only_pid(const struct selection *selection)
{
	const struct range *range = selection->pids.length == 1 ? selection->pids.items[0] : NULL;

	return range && range->first == range->last ? range->first : 0;
}

/* A range that names a user matches by @user, and the others by @id. */
static bool among(const struct list *ranges, uint32_t id, const char *user)
{
	const struct range *range;

	list_for_each(range, ranges)
		if (range->user ? range->user == user : id >= range->first && id <= range->last)
			return true;
	return !ranges->length;
}

/* The brackets in the name of an array job are not a wildcard. */
static bool matches(const char *wanted, const char *name)
{
	if (!name)
		return false;
	return !strcmp(wanted, name) || (strpbrk(wanted, "*?") && !fnmatch(wanted, name, 0));
}

static bool among_jobs(const struct list *jobs, const char *job)
{
	const char *colon = jobs->length && job ? strchr(job, ':') : NULL, *wanted;

	list_for_each(wanted, jobs)
		if (matches(wanted, job) || (colon && matches(wanted, colon + 1)))
			return true;
	return !jobs->length;
}

static bool among_mounts(const struct list *mounts, const struct label *label)
{
	const char *wanted;

	list_for_each(wanted, mounts)
		if (matches(wanted, label->mount) || matches(wanted, label->source) ||
		    (label->fstype && !fnmatch(wanted, label->fstype, FNM_CASEFOLD)) ||
		    (label->shared && !strcasecmp(wanted, "shared")))
			return true;
	return !mounts->length;
}

bool selection_takes(const struct selection *selection, const struct label *label)
{
	/* The module has filtered these rows already. */
	if (label->kind == IXSTAT_KIND_SYSCALL)
		return true;
	return among(&selection->cpus, label->cpu, NULL) && among(&selection->pids, label->pid, NULL) &&
	       among(&selection->uids, label->uid, label->user) &&
	       among_jobs(&selection->jobs, label->job) && among_mounts(&selection->mounts, label) &&
	       (!selection->comm || !regexec(selection->comm, label->comm, 0, NULL, 0));
}

void selection_free(struct selection *selection)
{
	list_free(&selection->cpus);
	list_free(&selection->pids);
	list_free(&selection->uids);
	list_free(&selection->jobs);
	list_free(&selection->mounts);
	if (selection->comm)
		regfree(selection->comm);
	free(selection->comm);
}
