// SPDX-License-Identifier: GPL-2.0-only
/* Counts land on the file system that a path leads to, however it gets there. */
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include "selftest.h"

#define ROUNDS	20L

/* What use() does in @n rounds. */
#define USED(n)	SMALL_WRITES(n), SMALL_READS(n), .opens = (n), .stats = (n), .misses = (n), \
		.changes = 2L * (n)

GUEST_FIXTURE(mounts, SHARED_LOAD);

static void use(int base, const char *directory, long rounds)
{
	const char *file = text("%s/file", directory), *other = text("%s/other", directory);
	struct stat status;

	while (rounds--) {
		int fd = must(openat(base, file, O_RDWR));

		must(pwrite(fd, "x", 1, 0));
		must(pread(fd, data, 1, 0));
		close(fd);
		must(fstatat(base, file, &status, 0));
		if (!fstatat(base, other, &status, 0))
			die("%s exists", other);
		must(mkdirat(base, other, 0700));
		must(unlinkat(base, other, AT_REMOVEDIR));
	}
}

/* The mount rows of a new job that has used @directory. */
static struct rows used_through(int base, const char *directory)
{
	static int jobs;
	const char *job = text("%d", jobs++);
	pid_t pid;

	in_cgroup(job, pid)
		use(base, directory, ROUNDS);
	finish(pid);
	return mounts_of(snapshot(), job);
}

static bool all_on(struct rows mounts, const char *path, const char *type)
{
	return has_file_calls(named(mount_at(mounts, path), type), &(struct counts){ USED(ROUNDS) }) &&
	       has_file_calls(mounts, &(struct counts){ USED(ROUNDS) });
}

TEST_F(mounts, by_every_kind_of_path)
{
	const char *absolute = text("%s/a", get_current_dir_name());
	int a, b;

	mount_tmpfs("a");
	mount_tmpfs("b");
	mount_tmpfs("a/inner");
	must(symlink("../a", "b/relative"));
	must(symlink(absolute, "b/absolute"));
	a = must(open("a", O_PATH));
	b = must(open("b", O_PATH));
	EXPECT_TRUE(all_on(used_through(AT_FDCWD, absolute), "a", "tmpfs"));
	EXPECT_TRUE(all_on(used_through(AT_FDCWD, "a"), "a", "tmpfs"));
	EXPECT_TRUE(all_on(used_through(a, "."), "a", "tmpfs"));
	EXPECT_TRUE(all_on(used_through(b, absolute), "a", "tmpfs"));
	EXPECT_TRUE(all_on(used_through(b, "../a"), "a", "tmpfs"));
	EXPECT_TRUE(all_on(used_through(b, "relative"), "a", "tmpfs"));
	EXPECT_TRUE(all_on(used_through(b, "absolute"), "a", "tmpfs"));
	EXPECT_TRUE(all_on(used_through(a, "inner/.."), "a", "tmpfs"));
	EXPECT_TRUE(all_on(used_through(a, "inner"), "a/inner", "tmpfs"));
	EXPECT_TRUE(all_on(used_through(b, text("/proc/self/fd/%d", a)), "a", "tmpfs"));
}

TEST_F(mounts, a_link_as_the_last_name)
{
	struct stat status;
	struct rows mounts;
	pid_t pid;

	mount_tmpfs("a");
	must(symlink("a/file", "link"));
	must(symlink("a/none", "dangling"));
	in_cgroup("job", pid) {
		must(open("link", O_RDONLY));
		must(stat("link", &status));
		must(chmod("link", 0600));
		EXPECT_EQ(-1, stat("dangling", &status));
		must(lstat("link", &status));
		must(unlink("link"));
	}
	finish(pid);
	mounts = mounts_of(snapshot(), "job");
	EXPECT_FILE_CALLS(mount_at(mounts, "a"), .opens = 1, .stats = 1, .changes = 1, .misses = 1);
	EXPECT_FILE_CALLS(mount_at(mounts, "."), .stats = 1, .changes = 1);
}

TEST_F(mounts, that_no_file_was_ever_opened_on)
{
	struct stat status;
	struct rows mounts;
	pid_t pid;

	module_unload();
	mount_tmpfs("a");
	mount_tmpfs("b");
	mount_tmpfs("c");
	module_load("");
	in_cgroup("job", pid) {
		must(stat("a", &status));
		must(mkdir("b/new", 0700));
		EXPECT_EQ(-1, access("c/none", F_OK));
	}
	finish(pid);
	mounts = mounts_of(snapshot(), "job");
	EXPECT_FILE_CALLS(mount_at(mounts, "a"), .stats = 1);
	EXPECT_FILE_CALLS(mount_at(mounts, "b"), .changes = 1);
	EXPECT_FILE_CALLS(mount_at(mounts, "c"), .misses = 1);
}

TEST_F(mounts, ext4_on_a_disk)
{
	mount_ext4("disk");
	EXPECT_TRUE(all_on(used_through(AT_FDCWD, "disk"), "disk", "ext4"));
}

static long serial_at(struct rows rows, const char *path)
{
	return value_of(where(mount_at(rows, path), MOUNTED, 1).at[0], SERIAL);
}

static const char *as_layer(struct rows rows, const char *path)
{
	long device = device_of(path);

	return text("%ld:%u:%u:tmpfs", serial_at(rows, path), major(device), minor(device));
}

/* The first write copies the file up, which is the kernel's own doing. */
TEST_F(mounts, an_overlay_and_not_its_layers)
{
	const char *layers;
	struct rows rows;

	mount_tmpfs("lower");
	must(mkdir("upper", 0755));
	must(mkdir("work", 0755));
	must(mkdir("merged", 0755));
	must(mount("overlay", "merged", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work"));
	EXPECT_TRUE(all_on(used_through(AT_FDCWD, "merged"), "merged", "overlay"));

	close(must(open("lower/file", O_RDONLY)));
	rows = snapshot();
	layers = mount_at(rows, "merged").at[0]->layers;
	ASSERT_NE(NULL, layers);
	EXPECT_STREQ(text("%s,%s", as_layer(rows, "."), as_layer(rows, "lower")), layers);
}

TEST_F(mounts, one_row_through_binds_remounts_and_namespaces)
{
	struct rows mounts;
	pid_t pid;

	mount_tmpfs("a");
	must(mkdir("bound", 0755));
	must(mkdir("private", 0755));
	must(mount("a", "bound", NULL, MS_BIND, NULL));
	in_cgroup("job", pid) {
		use(AT_FDCWD, "a", 1);
		use(AT_FDCWD, "bound", 2);
		must(mount(NULL, "a", NULL, MS_REMOUNT, "size=1M"));
		use(AT_FDCWD, "a", 4);
		must(unshare(CLONE_NEWNS));
		must(mount("a", "private", NULL, MS_BIND, NULL));
		use(AT_FDCWD, "private", 8);
	}
	finish(pid);
	mounts = mount_at(mounts_of(snapshot(), "job"), "a");
	EXPECT_FILE_CALLS(mounts, USED(15));
	EXPECT_EQ(0, get(mounts, EXITED));
}

TEST_F(mounts, one_that_only_a_namespace_has)
{
	pid_t pid;

	must(mkdir("private", 0755));
	in_cgroup("job", pid) {
		must(unshare(CLONE_NEWNS));
		must(mount("ramfs", "private", "ramfs", 0, NULL));
		must(mknod("private/file", S_IFREG | 0600, 0));
		use(AT_FDCWD, "private", ROUNDS);
		must(unlink("private/file"));
	}
	finish(pid);
	EXPECT_EQ(2 * ROUNDS + 2, get(named(mounts_of(snapshot(), "job"), "ramfs"), CHANGES));
	EXPECT_IO(named(mounts_of(snapshot(), "job"), "ramfs"), SMALL_READS(ROUNDS),
		  SMALL_WRITES(ROUNDS));
}

/* More than a CPU has slots for. File system i gets i + 1 rounds. */
TEST_F(mounts, many_in_turn)
{
	const int count = 24;
	struct rows rows;
	pid_t pid;

	for (int i = 0; i < count; i++)
		mount_tmpfs(text("%d", i));
	in_cgroup("job", pid)
		for (int first = 0; first < count; first++) {
			pin(first % 2);
			for (int i = first; i < count; i++)
				use(AT_FDCWD, text("%d", i), 1);
		}
	finish(pid);
	rows = snapshot();
	for (int i = 0; i < count; i++)
		EXPECT_FILE_CALLS(mount_at(mounts_of(rows, "job"), text("%d", i)), USED(i + 1));
	EXPECT_TRUE(cgroups_add_up(rows));
}

/* More sizes than one delta holds, on more file systems than the reserve has blocks. */
TEST_F(mounts, a_burst_over_thousands)
{
	const long count = 2400, sizes = 8;
	struct rows rows;
	pid_t pid;

	module_unload();
	for (long i = 0; i < count; i++)
		mount_tmpfs(text("%ld", i));
	module_load("");
	in_cgroup("job", pid)
		for (long i = 0; i < count; i++) {
			int fd = must(open(text("%ld/file", i), O_WRONLY));

			for (long size = 0; size < sizes; size++)
				must(write(fd, data, 1 << size));
			close(fd);
		}
	finish(pid);
	rows = snapshot();
	EXPECT_EQ(0, meta(rows, OVERFLOWED));
	EXPECT_EQ(0, meta(rows, OVERFLOWED_BY));
	rows = where(where(mounts_of(rows, "job"), WRITES, sizes), WRITE_BYTES, (1 << sizes) - 1);
	EXPECT_EQ(count, where(rows, OPENS, 1).count);
}

static int list_mounts(struct client *client, int fd)
{
	struct nl_msg *request = client_request(client, IXSTAT_CMD_MOUNT_GET);

	nla_put_u32(request, IXSTAT_A_FD, fd);
	return client_call(client, request);
}

/* So many that the dump has several parts. */
TEST_F(mounts, each_line_of_mountinfo_gets_its_serial)
{
	struct client *client = client_open();
	const int count = 300;
	struct statx status;
	struct rows rows;

	for (int i = 0; i < count; i++)
		mount_tmpfs(text("%d", i));
	rows = snapshot();
	ASSERT_EQ(0, list_mounts(client, must(open("/proc/self/mountinfo", O_RDONLY))));
	for (int i = 0; i < count; i++) {
		must(statx(AT_FDCWD, text("%d", i), 0, STATX_MNT_ID, &status));
		EXPECT_EQ(serial_at(rows, text("%d", i)),
			  get(where(client->rows, MOUNT_ID, status.stx_mnt_id), SERIAL));
	}

	EXPECT_EQ(-EBADF, list_mounts(client, -1));
	EXPECT_EQ(-EINVAL, list_mounts(client, must(open("/proc/self/maps", O_RDONLY))));
	EXPECT_EQ(-EINVAL, list_mounts(client, must(creat("mountinfo", 0600))));
	EXPECT_STRNE("", client->complaint);
}

TEST_F(mounts, another_users_mountinfo_is_refused)
{
	struct client *client;
	pid_t pid;

	in_child(pid) {
		become(ALICE);
		halt();
	}
	await_halt(pid);
	become(BOB);
	client = client_open();
	EXPECT_EQ(0, list_mounts(client, must(open("/proc/self/mountinfo", O_RDONLY))));
	EXPECT_EQ(-EACCES, list_mounts(client, must(open(text("/proc/%d/mountinfo", pid), O_RDONLY))));
}

/* A disk's number is sure to come back. The user stays alive, and so does its CPU's cache. */
TEST_F(mounts, a_device_number_is_used_again)
{
	struct rows mounts;
	pid_t pid;

	mount_ext4("disk");
	in_cgroup("job", pid) {
		pin(1);
		use(AT_FDCWD, "disk", ROUNDS);
		halt();
		use(AT_FDCWD, "disk", 3);
	}
	await_halt(pid);
	ASSERT_EQ(0, umount("disk"));
	ASSERT_EQ(0, mount(guest_ram_disk(), "disk", "ext4", 0, NULL));
	finish(pid);
	mounts = mount_at(mounts_of(snapshot(), "job"), "disk");
	EXPECT_FILE_CALLS(where(mounts, EXITED, 1), USED(ROUNDS));
	EXPECT_FILE_CALLS(where(mounts, EXITED, 0), USED(3));
	EXPECT_NE(get(where(mounts, EXITED, 0), SERIAL), get(where(mounts, EXITED, 1), SERIAL));
	EXPECT_NE(0, get(where(mounts, EXITED, 0), FSID));
	EXPECT_EQ(get(where(mounts, EXITED, 0), FSID), get(where(mounts, EXITED, 1), FSID));
}

/* As under an automounter, where superblocks come back at the same address too. */
TEST_F(mounts, unmounting_is_never_blocked)
{
	struct rows rows;

	pin(1);
	for (int i = 0; i < 20; i++) {
		mount_tmpfs("auto");
		use(AT_FDCWD, "auto", 1);
		if (i % 2)
			snapshot();
		ASSERT_EQ(0, umount("auto"));
	}
	rows = snapshot();
	EXPECT_EQ(20, where(where(mounts_of(rows, ""), EXITED, 1), WRITES, 1).count);
	EXPECT_TRUE(cgroups_add_up(rows));
}

TEST_F(mounts, a_task_that_moves_leaves_its_counts_behind)
{
	struct rows rows, old, new;
	pid_t pid;

	mount_tmpfs("a");
	must(chmod("a/file", 0666));
	in_cgroup("old", pid) {
		use(AT_FDCWD, "a", ROUNDS);
		halt();
		use(AT_FDCWD, "a", 3);
		become(ALICE);
		use(AT_FDCWD, "a", 5);
	}
	await_halt(pid);
	cgroup_enter("new", pid);
	finish(pid);
	rows = snapshot();
	old = mount_at(mounts_of(rows, "old"), "a");
	new = mount_at(mounts_of(rows, "new"), "a");
	EXPECT_FILE_CALLS(old, USED(ROUNDS));
	EXPECT_FILE_CALLS(where(new, UID, ROOT), USED(3));
	EXPECT_FILE_CALLS(where(new, UID, ALICE), USED(5));
	EXPECT_EQ(get(old, SERIAL), get(where(new, UID, ALICE), SERIAL));
	EXPECT_EQ(ROUNDS, only(old)->sizes[WRITE_SIZES][1]);
}
