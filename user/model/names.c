// SPDX-License-Identifier: GPL-2.0-only
#include <pwd.h>

#include "lib/intern.h"
#include "lib/parse.h"
#include "lib/text.h"
#include "model/jobs.h"
#include "model/machine.h"
#include "model/names.h"
#include "model/sharing.h"

static void learn_cgroup(struct names *names, const struct label *label)
{
	struct cgroup *cgroup = map_at(&names->cgroups, label->cgroup);

	if (label->job || cgroup->path != label->path)
		cgroup->job = label->job ?: job_name(label->path);
	cgroup->path = label->path;
}

static void note_origin(struct names *names, struct filesystem *filesystem)
{
	struct filesystem **latest;

	if (!filesystem->fsid)
		return;
	latest = map_at(&names->origins, filesystem->fsid);
	if (!*latest || (*latest)->serial < filesystem->serial)
		*latest = filesystem;
}

/* A file system that was unmounted before it was named takes the name of its latest mounting. */
static const struct filesystem *named_as(const struct names *names,
					 const struct filesystem *filesystem)
{
	if (!filesystem || filesystem->mount || !filesystem->gone || !filesystem->fsid)
		return filesystem;
	return *map_find(&names->origins, filesystem->fsid);
}

static struct filesystem *filesystem_of(struct names *names, const struct label *label)
{
	struct filesystem *filesystem = map_at(&names->filesystems, label->serial);

	if (filesystem->serial)
		return filesystem;
	filesystem->serial = label->serial;
	filesystem->dev = label->dev;
	filesystem->type = label->fstype;
	filesystem->fsid = label->fsid;
	note_origin(names, filesystem);
	list_add(&names->pending, filesystem);
	names->renamings++;
	return filesystem;
}

/* A layer may have no row, but the settings may refer to its mount point, so it is named too. */
static void learn_layers(struct names *names, struct filesystem *overlay, const char *layers)
{
	if (strlen(layers) > IXSTAT_LAYERS_SIZE)
		return;
	for_each_listed(layer, layers) {
		const char *serial = strsep(&layer, ":");
		char *type = layer ? strchr(layer, ':') : NULL;
		struct label label = {};

		type = type ? strchr(type + 1, ':') : NULL;
		if (!type || !is_number(serial, UINT64_MAX, &label.serial) || !label.serial)
			continue;
		*type++ = '\0';
		label.dev = intern_loosely(layer);
		label.fstype = intern_loosely(type);
		list_add(&overlay->layers, filesystem_of(names, &label));
	}
}

/* A mount() that sleeps has a row before any namespace lists it. A search is dear, so they get rarer. */
static void search_again(struct names *names, struct filesystem *filesystem)
{
	if (filesystem->mount || filesystem->gone || list_has(&names->pending, filesystem))
		return;
	filesystem->unnamed_rows++;
	if (filesystem->unnamed_rows & (filesystem->unnamed_rows - 1))
		return;
	filesystem->searched = false;
	list_add(&names->pending, filesystem);
}

static void learn_filesystem(struct names *names, const struct label *label)
{
	struct filesystem *filesystem = filesystem_of(names, label);

	if (label->layers && !filesystem->layers.length)
		learn_layers(names, filesystem, label->layers);
	if (label->fsid && !filesystem->fsid) {	/* it was first seen as a layer */
		filesystem->fsid = label->fsid;
		note_origin(names, filesystem);
	}
	if (!label->mounted) {
		names->renamings += !filesystem->gone;
		filesystem->gone = true;
	}
	search_again(names, filesystem);
}

void names_learn(struct names *names, const struct label *label)
{
	if (label->kind == IXSTAT_KIND_CGROUP && label->cgroup && label->path)
		learn_cgroup(names, label);
	else if (label->kind == IXSTAT_KIND_MOUNT && label->serial && label->dev && label->fstype &&
		 !label->mount)
		learn_filesystem(names, label);
}

void names_confirm(struct names *names)
{
	struct filesystem *filesystem;
	size_t kept = 0;

	list_for_each(filesystem, &names->pending) {
		if (!filesystem->searched) {
			names->pending.items[kept++] = filesystem;
		} else if (filesystem->gone && !filesystem->certain) {
			filesystem->mount = NULL;
			filesystem->source = NULL;
			filesystem->mntns = 0;
		}
	}
	names->pending.length = kept;
	names->renamings++;
}

static void fill_mount(const struct names *names, struct label *label)
{
	const struct filesystem *filesystem = named_as(names, map_find(&names->filesystems, label->serial));

	if (!filesystem) {
		label->mount = is_remainder(label) ? OTHER : "(unknown)";
		label->fstype = NULL;
		label->dev = NULL;
		return;
	}
	label->mount = filesystem->mount ?:
		intern_printf("(%s %s)", filesystem->gone ? "gone" : "unlisted", filesystem->dev);
	label->fstype = filesystem->type;
	label->mntns = filesystem->mntns;
	label->shared = is_shared(filesystem);
	label->source = label->shared ? shared_source(filesystem) : NULL;
}

void names_fill(const struct names *names, struct label *label)
{
	const struct cgroup *cgroup = map_find(&names->cgroups, label->cgroup);

	label->path = cgroup ? cgroup->path : OTHER;
	label->job = cgroup ? cgroup->job : OTHER;
	if (label->kind == IXSTAT_KIND_MOUNT && !label->mount)
		fill_mount(names, label);
	else if (label->kind == IXSTAT_KIND_SYSCALL && !label->syscall)
		label->syscall = syscall_name(label->abi, label->nr);
}

void label_mark(const struct label *label)
{
	intern_mark(label->path);
	intern_mark(label->dev);
	intern_mark(label->fstype);
	intern_mark(label->layers);
	intern_mark(label->job);
	intern_mark(label->mount);
	intern_mark(label->source);
}

/* Returns the copy, which lacks layers if it is new. */
static struct filesystem *copy_one(struct names *to, const struct filesystem *filesystem)
{
	struct filesystem *copy = map_at(&to->filesystems, filesystem->serial);

	if (copy->serial)
		return copy;
	*copy = *filesystem;
	copy->layers = (struct list){};
	note_origin(to, copy);
	if (!copy->searched)
		list_add(&to->pending, copy);
	intern_mark(copy->dev);
	intern_mark(copy->type);
	intern_mark(copy->mount);
	intern_mark(copy->source);
	return copy;
}

static void copy_filesystem(struct names *to, const struct filesystem *filesystem)
{
	struct filesystem *copy = filesystem ? copy_one(to, filesystem) : NULL;
	const struct filesystem *layer;

	if (copy && !copy->layers.length)
		list_for_each(layer, &filesystem->layers)
			list_add(&copy->layers, copy_one(to, layer));
}

void names_copy(struct names *to, const struct names *from, const struct label *label)
{
	const struct cgroup *cgroup = map_find(&from->cgroups, label->cgroup);

	if (cgroup && !map_find(&to->cgroups, label->cgroup)) {
		*map_at(&to->cgroups, label->cgroup) = *cgroup;
		intern_mark(cgroup->path);
		intern_mark(cgroup->job);
	}
	if (label->kind == IXSTAT_KIND_MOUNT) {
		const struct filesystem *filesystem = map_find(&from->filesystems, label->serial);

		copy_filesystem(to, filesystem);
		copy_filesystem(to, named_as(from, filesystem));
	}
	label_mark(label);
}

/* Each look-up may go to a directory server, so make one for each user. */
const char *user_name(uint32_t uid)
{
	static MAP(uint32_t, const char *) users;
	const char **name = map_at(&users, uid);

	if (!*name) {
		const struct passwd *account = getpwuid(uid);

		*name = account ? intern(account->pw_name) : intern_printf("%u", uid);
	}
	return *name;
}

void names_free(struct names *names)
{
	struct filesystem *filesystem;

	map_for_each(filesystem, &names->filesystems)
		free(filesystem->layers.items);
	map_free(&names->filesystems);
	map_free(&names->origins);
	map_free(&names->cgroups);
	free(names->pending.items);
	*names = (struct names){};
}
