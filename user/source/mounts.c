// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/mountinfo.h"
#include "source/module.h"

/* A file system that is looked for. */
struct wanted {
	dev_t device;
	struct filesystem *filesystem;
	bool found;

	/* In the table that is being searched. */
	const struct mount *best;
	const char *source;
	bool certain, ambiguous;
};

struct search {
	const char *proc;
	struct module *module;
	struct list all;

	MAP(uint32_t, struct wanted *) by_serial;	/* its low half, which is all that a trace keeps */
	MAP(dev_t, struct wanted *) by_device;
	size_t missing;
	bool only_certain;
	bool renamed;
};

static dev_t device_of(const struct filesystem *filesystem)
{
	char *colon;
	unsigned int major = strtoul(filesystem->dev, &colon, 10);

	return makedev(major, *colon ? strtoul(colon + 1, NULL, 10) : 0);
}

static void want(struct search *search, struct filesystem *filesystem)
{
	struct wanted *wanted = must(calloc(1, sizeof(*wanted))), **holder;

	wanted->device = device_of(filesystem);
	wanted->filesystem = filesystem;
	list_add(&search->all, wanted);
	search->missing++;
	if ((uint32_t)filesystem->serial)
		*map_at(&search->by_serial, filesystem->serial) = wanted;
	/* If two have the same device number, the older has most likely been unmounted. */
	holder = map_at(&search->by_device, wanted->device);
	if (!*holder || (*holder)->filesystem->serial < filesystem->serial)
		*holder = wanted;
}

/* An older module leaves out the subtype, as in fuse.sshfs. */
static bool has_type(const struct mount *mount, const char *type)
{
	size_t length = strcspn(type, ".");

	return strcspn(mount->type, ".") == length && !strncmp(mount->type, type, length);
}

/* @serials is NULL if the module could not be asked. */
static struct wanted *owner_of(const struct search *search, const struct mount *mount,
			       const struct mount_serials *serials)
{
	struct wanted **by_device = map_find(&search->by_device, mount->device), **by_serial;
	const uint64_t *serial;

	if (!by_device)
		return NULL;
	serial = serials ? map_find(&serials->by_id, mount->id) : NULL;
	by_serial = serial ? map_find(&search->by_serial, *serial) : NULL;
	if (by_serial && (*by_serial)->device == (*by_device)->device) {
		(*by_serial)->certain = true;
		return *by_serial;
	}
	if (search->only_certain || (serials && (uint32_t)(*by_device)->filesystem->serial))
		return NULL;
	return has_type(mount, (*by_device)->filesystem->type) ? *by_device : NULL;
}

static size_t depth(const char *path)
{
	size_t levels = 0;

	for (; *path; path++)
		levels += path[0] == '/' && path[1];
	return levels;
}

/* A bind mount or a subvolume shows only a part. Prefer the largest part, then the shortest path. */
static bool is_better(const struct mount *a, const struct mount *b)
{
	return (compare_numbers(depth(a->root), depth(b->root)) ?:
		compare_numbers(strlen(a->target), strlen(b->target))) < 0;
}

/* NFS shows a subdirectory in the source, and not in the root. */
static const char *wider_source(const char *a, const char *b)
{
	if (!a || !b)
		return a ?: b;
	return (compare_numbers(strlen(a), strlen(b)) ?: strcmp(a, b)) < 0 ? a : b;
}

/* A made-up device number, as Lustre's is, may stand for several parts of a server's tree. */
static bool may_differ(const struct mount *a, const struct mount *b)
{
	return major(a->device) && *a->source != '/' && strcmp(a->source, b->source) != 0;
}

static void consider(struct wanted *wanted, const struct mount *mount)
{
	if (wanted->best && !wanted->certain && may_differ(mount, wanted->best))
		wanted->ambiguous = true;
	if (!wanted->best || is_better(mount, wanted->best))
		wanted->best = mount;
	wanted->source = wider_source(wanted->source, mount->source);
}

static void name_filesystem(struct search *search, struct wanted *wanted, uint64_t mntns)
{
	struct filesystem *filesystem = wanted->filesystem;
	const char *mount = intern_loosely(wanted->best->target);

	wanted->found = true;
	search->missing--;
	if (wanted->ambiguous)
		return;
	search->renamed |= filesystem->mount != mount || filesystem->mntns != mntns;
	filesystem->mount = mount;
	filesystem->source = wanted->source ? intern_loosely(wanted->source) : NULL;
	filesystem->type = intern_loosely(wanted->best->type);
	filesystem->mntns = mntns;
	filesystem->certain = wanted->certain;
}

static void search_table(struct search *search, const struct list *table, int file, uint64_t mntns)
{
	struct mount_serials serials = {};
	struct list found = {};
	const struct mount *mount;
	struct wanted *wanted;
	bool exact = search->module && module_list_mounts(search->module, file, &serials);

	list_for_each(mount, table) {
		wanted = owner_of(search, mount, exact ? &serials : NULL);
		if (!wanted || wanted->found)
			continue;
		if (!wanted->best)
			list_add(&found, wanted);
		consider(wanted, mount);
	}
	list_for_each(wanted, &found)
		name_filesystem(search, wanted, mntns);
	free(found.items);
	map_free(&serials.by_id);
}

/* Returns false if its mounts cannot be read, as when it has just exited. */
static bool search_process(struct search *search, const char *pid, uint64_t mntns)
{
	struct list table = {};
	char path[PATH_MAX];
	bool readable;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s/mountinfo", search->proc, pid);
	file = fopen(path, "re");
	if (!file)
		return false;
	readable = mountinfo_read(file, &table);
	search_table(search, &table, fileno(file), mntns);
	list_free(&table);
	fclose(file);
	return readable;
}

/* Returns 0 if we are not permitted to know it. */
static uint64_t namespace_of(const char *proc, const char *pid)
{
	char path[PATH_MAX], link[32] = "";

	snprintf(path, sizeof(path), "%s/%s/ns/mnt", proc, pid);
	if (readlink(path, link, sizeof(link) - 1) < 0)
		return 0;
	return strtoul(link + strcspn(link, "0123456789"), NULL, 10);
}

static void search_other_namespaces(struct search *search)
{
	MAP(uint64_t, bool) searched = {};
	DIR *processes = opendir(search->proc);
	const struct dirent *entry;

	if (!processes)
		return;
	while (search->missing && (entry = readdir(processes))) {
		const char *pid = entry->d_name;
		uint64_t mntns = isdigit((unsigned char)*pid) ? namespace_of(search->proc, pid) : 0;

		if (mntns && !map_find(&searched, mntns) && search_process(search, pid, mntns))
			*map_at(&searched, mntns) = true;
	}
	closedir(processes);
	map_free(&searched);
}

static bool is_behind_memfd(const struct filesystem *filesystem)
{
	static struct stat memfd;
	int file;

	if (strcmp(filesystem->type, "tmpfs") != 0)
		return false;
	file = memfd.st_dev ? -1 : memfd_create("ixstat", MFD_CLOEXEC);
	if (file >= 0) {
		fstat(file, &memfd);
		close(file);
	}
	return memfd.st_dev == device_of(filesystem);
}

/* No namespace lists these, so naming them here saves a search of every namespace. */
static const char *internal_name(const struct filesystem *filesystem)
{
	static const char *const types[] = {
		"pipefs", "sockfs", "anon_inodefs", "pidfs", "nsfs", "bdev", "aio",
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!strcmp(filesystem->type, types[i]))
			return intern_printf("(%s)", types[i]);
	return is_behind_memfd(filesystem) ? "(memfd)" : NULL;
}

static void name_internal(struct search *search)
{
	struct wanted *wanted;

	list_for_each(wanted, &search->all) {
		if (wanted->found)
			continue;
		wanted->filesystem->mount = internal_name(wanted->filesystem);
		wanted->found = wanted->filesystem->mount;
		search->missing -= wanted->found;
	}
}

static void end_search(struct search *search)
{
	map_free(&search->by_serial);
	map_free(&search->by_device);
	list_free(&search->all);
}

bool mounts_find(struct names *names, const char *proc, struct module *module)
{
	struct search search = { .proc = proc, .module = module };
	struct filesystem *filesystem;

	list_for_each(filesystem, &names->pending) {
		filesystem->searched = true;
		if (!filesystem->mount && !filesystem->gone)
			want(&search, filesystem);
	}
	if (search.missing)
		search_process(&search, "self", 0);
	name_internal(&search);
	if (search.missing)
		search_other_namespaces(&search);
	end_search(&search);
	return names->pending.length;
}

void mounts_update(struct names *names, const char *proc, struct module *module)
{
	struct search search = { .proc = proc, .module = module, .only_certain = true };
	struct filesystem *filesystem;

	map_for_each(filesystem, &names->filesystems)
		if (filesystem->searched && !filesystem->gone)
			want(&search, filesystem);
	if (search.missing)
		search_process(&search, "self", 0);
	names->renamings += search.renamed;
	end_search(&search);
}
