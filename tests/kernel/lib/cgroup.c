// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "util.h"

#define TOP	"/sys/fs/cgroup" CGROUP_TOP

static long top_id;

const char *cgroup_directory(const char *name)
{
	return text(TOP "/%s", name);
}

static void enter(const char *directory, pid_t pid)
{
	if (mkdir(directory, 0755) && errno != EEXIST)
		die("cannot make %s: %s", directory, strerror(errno));
	write_file(text("%s/cgroup.procs", directory), text("%d", pid));
}

void cgroup_enter(const char *name, pid_t pid)
{
	enter(cgroup_directory(name), pid);
}

/* A cgroup is busy for a moment after its last task has been reaped. */
void cgroup_remove(const char *name)
{
	await(!rmdir(cgroup_directory(name)));
}

long cgroup_id(const char *name)
{
	struct stat status;

	must(stat(cgroup_directory(name), &status));
	return status.st_ino;
}

void cgroups_begin(void)
{
	cgroup_enter("", 0);
	top_id = cgroup_id("");
}

/* Ids only rise, and the root's is 1. */
struct rows of_this_test(struct rows rows)
{
	struct rows found = {};

	for (long i = 0; i < rows.count; i++) {
		long id = rows.at[i]->value[IXSTAT_A_ID] ?: rows.at[i]->value[IXSTAT_A_CGROUP];

		if (id <= 1 || id >= top_id)
			rows_append(&found, rows.at[i]);
	}
	return found;
}

struct rows cgroup(struct rows rows, const char *name)
{
	rows = of_this_test(of_kind(rows, CGROUP));
	return named(rows, text(CGROUP_TOP "%s%s", *name ? "/" : "", name));
}

struct rows remainder_of(struct rows rows, uid_t owner)
{
	return where(named(of_kind(rows, CGROUP), "(other)"), UID, owner);
}

void cgroup_v1_enter(const char *controller, const char *name)
{
	const char *root = text("v1/%s", controller);

	mkdir("v1", 0755);
	if (!mkdir(root, 0755))
		must(mount("cgroup", root, "cgroup", 0, controller));
	enter(text("%s/%s", root, name), 0);
}

static const char *next_directory(DIR *directory)
{
	struct dirent *entry;

	while (directory && (entry = readdir(directory)))
		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			return entry->d_name;
	return NULL;
}

static bool is_in_the_test(const char *pid)
{
	int fd = open(text("/proc/%s/cgroup", pid), O_RDONLY);
	char content[512] = {};
	bool found = read(fd, content, sizeof(content) - 1) > 0 && strstr(content, "0::" CGROUP_TOP);

	close(fd);
	return found;
}

/* Before Linux 5.14 there is no cgroup.kill. */
static void kill_one_by_one(void)
{
	DIR *processes = opendir("/proc");
	const char *name;

	while ((name = next_directory(processes))) {
		pid_t pid = strtol(name, NULL, 10);

		if (pid > 0 && is_in_the_test(name))
			kill(pid, SIGKILL);
	}
	if (processes)
		closedir(processes);
}

static bool kill_and_look(void)
{
	if (!read_number(TOP "/cgroup.events", "populated"))
		return true;
	if (try_write_file(TOP "/cgroup.kill", "1"))
		kill_one_by_one();
	return false;
}

void cgroups_kill(void)
{
	if (!access(TOP, F_OK))
		await(kill_and_look());
}

/* By descriptor, as the whole path may be longer than PATH_MAX. */
static void remove_below(int parent, const char *name)	/* NOLINT(misc-no-recursion) */
{
	int fd = must(openat(parent, name, O_RDONLY));
	DIR *directory = fdopendir(fd);

	if (!directory)
		die("cannot list %s", name);
	while ((name = next_directory(directory))) {
		remove_below(fd, name);
		await(!unlinkat(fd, name, AT_REMOVEDIR));
	}
	closedir(directory);
}

/* Column 0 of /proc/cgroups is the hierarchy, and column 1 its number of cgroups. */
static long v1_column(const char *controller, int column)
{
	char *at = strstr(read_file("/proc/cgroups"), text("\n%s\t", controller));
	long hierarchy;

	if (!at)
		return 0;
	hierarchy = strtol(strchr(at, '\t'), &at, 10);
	return column ? strtol(at, NULL, 10) : hierarchy;
}

/* A hierarchy outlives its mount unless all its cgroups have been freed first. */
static void remove_v1(const char *root, const char *controller)
{
	if (!v1_column(controller, 0))
		return;
	remove_below(AT_FDCWD, root);
	await(v1_column(controller, 1) == 1);
	must(umount(root));
	await(!v1_column(controller, 0));
}

void cgroups_remove(const char *scratch)
{
	DIR *mounts = opendir(text("%s/v1", scratch));
	const char *controller;

	while ((controller = next_directory(mounts)))
		remove_v1(text("%s/v1/%s", scratch, controller), controller);
	if (mounts)
		closedir(mounts);
	if (access(TOP, F_OK))
		return;
	remove_below(AT_FDCWD, TOP);
	cgroup_remove("");
	try_write_file("/sys/fs/cgroup/cgroup.subtree_control", "-cpu");
}
