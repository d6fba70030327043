// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <libmount.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "intern.h"
#include "source/mounts.h"

static bool has_device(const struct filesystem *filesystem, dev_t device)
{
	char text[24];

	snprintf(text, sizeof(text), "%u:%u", major(device), minor(device));
	return !strcmp(text, filesystem->dev);
}

static bool is_missing(const struct filesystem *filesystem)
{
	return !filesystem->mount && !filesystem->gone;
}

static bool any_missing(const struct names *names)
{
	const struct filesystem *filesystem;

	list_for_each(filesystem, &names->pending)
		if (is_missing(filesystem))
			return true;
	return false;
}

/* mountinfo adds a subtype, as in fuse.sshfs. */
static bool is_mount_of(struct libmnt_fs *mount, const struct filesystem *filesystem)
{
	const char *type = mnt_fs_get_fstype(mount);
	size_t length = strlen(filesystem->type);

	return type && !strncmp(type, filesystem->type, length) &&
	       (!type[length] || type[length] == '.') && mnt_fs_get_root(mount) &&
	       mnt_fs_get_target(mount) && has_device(filesystem, mnt_fs_get_devno(mount));
}

static size_t depth(const char *path)
{
	size_t levels = 0;

	for (; *path; path++)
		levels += path[0] == '/' && path[1];
	return levels;
}

/* Bind mounts and subvolumes show a part. Take what shows most, then the shortest path. */
static bool is_better(struct libmnt_fs *a, struct libmnt_fs *b)
{
	return (compare_numbers(depth(mnt_fs_get_root(a)), depth(mnt_fs_get_root(b))) ?:
		compare_numbers(strlen(mnt_fs_get_target(a)), strlen(mnt_fs_get_target(b)))) < 0;
}

/* NFS shows a subdirectory in the source, and not in the root. */
static const char *wider_source(const char *a, const char *b)
{
	if (!a || !b)
		return a ?: b;
	return (compare_numbers(strlen(a), strlen(b)) ?: strcmp(a, b)) < 0 ? a : b;
}

static void search_table(struct libmnt_table *table, struct filesystem *filesystem, uint64_t mntns)
{
	struct libmnt_iter *iterator = must(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_fs *mount, *best = NULL;
	const char *source = NULL;

	while (!mnt_table_next_fs(table, iterator, &mount)) {
		if (!is_mount_of(mount, filesystem))
			continue;
		if (!best || is_better(mount, best))
			best = mount;
		source = wider_source(source, mnt_fs_get_source(mount));
	}
	mnt_free_iter(iterator);
	if (!best)
		return;
	filesystem->mount = intern_loosely(mnt_fs_get_target(best));
	filesystem->source = source ? intern_loosely(source) : NULL;
	filesystem->type = intern_loosely(mnt_fs_get_fstype(best));
	filesystem->mntns = mntns;
}

/* Returns false if its mounts cannot be read, as when it has just exited. */
static bool search_process(struct names *names, const char *proc, const char *pid, uint64_t mntns)
{
	struct libmnt_table *table = must(mnt_new_table());
	struct filesystem *filesystem;
	char path[PATH_MAX];
	bool readable;

	snprintf(path, sizeof(path), "%s/%s/mountinfo", proc, pid);
	readable = !mnt_table_parse_file(table, path);
	list_for_each(filesystem, &names->pending)
		if (is_missing(filesystem))
			search_table(table, filesystem, mntns);
	mnt_unref_table(table);
	return readable;
}

/* 0 if we may not know. */
static uint64_t namespace_of(const char *proc, const char *pid)
{
	char path[PATH_MAX], link[32] = "";

	snprintf(path, sizeof(path), "%s/%s/ns/mnt", proc, pid);
	if (readlink(path, link, sizeof(link) - 1) < 0)
		return 0;
	return strtoul(link + strcspn(link, "0123456789"), NULL, 10);
}

static bool was_searched(const struct list *searched, uint64_t mntns)
{
	const uint64_t *earlier;

	list_for_each(earlier, searched)
		if (*earlier == mntns)
			return true;
	return false;
}

static void search_other_namespaces(struct names *names, const char *proc)
{
	DIR *processes = opendir(proc);
	const struct dirent *entry;
	struct list searched = {};

	if (!processes)
		return;
	while (any_missing(names) && (entry = readdir(processes))) {
		const char *pid = entry->d_name;
		uint64_t mntns = isdigit((unsigned char)*pid) ? namespace_of(proc, pid) : 0;

		if (mntns && !was_searched(&searched, mntns) && search_process(names, proc, pid, mntns))
			list_add(&searched, memdup(&mntns, sizeof(mntns)));
	}
	closedir(processes);
	list_free(&searched);
}

static bool is_behind_memfd(const struct filesystem *filesystem)
{
	int file = strcmp(filesystem->type, "tmpfs") ? -1 : memfd_create("ixstat", MFD_CLOEXEC);
	struct stat status;
	bool is;

	if (file < 0)
		return false;
	is = !fstat(file, &status) && has_device(filesystem, status.st_dev);
	close(file);
	return is;
}

/* No namespace lists these, so knowing them saves a search of all. */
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

bool mounts_find(struct names *names, const char *proc)
{
	struct filesystem *filesystem;

	if (!names->pending.length)
		return false;
	search_process(names, proc, "self", 0);
	list_for_each(filesystem, &names->pending) {
		filesystem->sought = true;
		if (is_missing(filesystem))
			filesystem->mount = internal_name(filesystem);
	}
	if (any_missing(names))
		search_other_namespaces(names, proc);
	return true;
}
