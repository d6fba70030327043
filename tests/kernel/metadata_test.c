// SPDX-License-Identifier: GPL-2.0-only
/* File calls that move no data: what each counts as, on its task and on its mount. */
#include <dirent.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>

#include "selftest.h"

EACH_PATH_FIXTURE(metadata);

static int file, directory;

/* The working directory is on another file system than "fs". */
static void expect_work(struct __test_metadata *_metadata, void (*work)(void),
			const struct counts *expected)
{
	struct rows mounts;
	pid_t pid;

	mount_tmpfs("fs");
	file = must(open("fs/file", O_RDWR));
	directory = must(open("fs", O_RDONLY));
	in_cgroup("job", pid)
		work();
	EXPECT_TRUE(has_file_calls(finished(pid), expected));
	mounts = mounts_of(snapshot(), "job");
	EXPECT_TRUE(has_file_calls(mount_at(mounts, "fs"), expected));
	EXPECT_TRUE(has_file_calls(mounts, expected));
}

#define EXPECT_WORK(work, ...)	expect_work(_metadata, work, &(struct counts){ __VA_ARGS__ })

/* Raw, as the C library maps many of these onto one another. */
#define RAW(name, ...)		syscall(SYS_##name, __VA_ARGS__)
#define CALL(name, ...)		must(RAW(name, __VA_ARGS__))
#define FAIL(error, name, ...)	must_fail(error, RAW(name, __VA_ARGS__), #name)

/* arm64 lacks the old calls, and there the C library makes their successors. */
#ifdef SYS_open
#define OLD			RAW
#else
#define OLD(name, ...)		name(__VA_ARGS__)
#define getdents		getdents64
#endif
#define CALL_OLD(name, ...)	must(OLD(name, __VA_ARGS__))
#define FAIL_OLD(error, name, ...) must_fail(error, OLD(name, __VA_ARGS__), #name)

static void must_fail(int error, long result, const char *name)
{
	if (result != -1 || errno != error)
		die("%s did not fail with %s", name, strerror(error));
}

static void opens(void)
{
	CALL_OLD(open, "fs/file", O_RDONLY);
	CALL_OLD(open, "fs", O_PATH);
	CALL_OLD(open, "fs", O_TMPFILE | O_RDWR, 0600);
	CALL_OLD(creat, "fs/new", 0600);
	CALL(openat, directory, "file", O_RDONLY);
	CALL(openat2, directory, "file", &(struct open_how){}, sizeof(struct open_how));
	FAIL_OLD(EEXIST, open, "fs/file", O_CREAT | O_EXCL, 0600);
}

TEST_F(metadata, opens)
{
	EXPECT_WORK(opens, .opens = 6);
}

static void stats(void)
{
	CALL_OLD(stat, "fs/file", (void *)data);
	CALL_OLD(lstat, "fs/file", (void *)data);
	CALL(fstat, file, data);
	CALL(newfstatat, directory, "file", data, 0);
	CALL(newfstatat, file, "", data, AT_EMPTY_PATH);
	CALL(statx, AT_FDCWD, "fs/file", 0, STATX_BASIC_STATS, data);
	CALL(statx, file, "", AT_EMPTY_PATH, STATX_BASIC_STATS, data);
	CALL_OLD(access, "fs/file", R_OK);
	CALL(faccessat, directory, "file", R_OK);
	CALL(faccessat2, directory, "file", R_OK, AT_EACCESS);
	FAIL_OLD(ENOTDIR, stat, "fs/file/below", (void *)data);
	FAIL(EBADF, fstat, -1, data);
}

TEST_F(metadata, stats)
{
	EXPECT_WORK(stats, .stats = 10);
}

static void misses(void)
{
	FAIL_OLD(ENOENT, open, "fs/none", O_RDONLY);
	FAIL_OLD(ENOENT, open, "fs/none/below", O_CREAT, 0600);
	FAIL_OLD(ENOENT, stat, "fs/none", (void *)data);
	FAIL(ENOENT, newfstatat, directory, "none", data, 0);
	FAIL_OLD(ENOENT, access, "fs/none", F_OK);
	FAIL_OLD(ENOENT, unlink, "fs/none");
	FAIL_OLD(ENOENT, mkdir, "fs/none/below", 0700);
	FAIL_OLD(ENOENT, rename, "fs/none", "fs/new");
	FAIL_OLD(ENOENT, readlink, "fs/none", data, 100);
	FAIL(ENOENT, chdir, "fs/none");
	FAIL(ENOENT, statfs, "fs/none", data);
	FAIL(ENOENT, execve, "fs/none", ((char *[]){ "none", NULL }), NULL);
}

TEST_F(metadata, misses)
{
	EXPECT_WORK(misses, .misses = 12);
}

static void changes(void)
{
	CALL_OLD(mkdir, "fs/a", 0700);
	CALL(mkdirat, directory, "b", 0700);
	CALL_OLD(rmdir, "fs/a");
	CALL_OLD(rename, "fs/b", "fs/c");
	CALL(renameat2, directory, "c", directory, "d", 0);
	CALL_OLD(link, "fs/file", "fs/hard");
	CALL_OLD(symlink, "/proc", "fs/soft");
	CALL_OLD(unlink, "fs/soft");
	CALL(unlinkat, directory, "hard", 0);
	CALL_OLD(mknod, "fs/fifo", S_IFIFO, 0);
	CALL_OLD(chmod, "fs/file", 0600);
	CALL(fchmod, file, 0644);
	CALL_OLD(chown, "fs/file", ALICE, ALICE);
	CALL(fchown, file, BOB, BOB);
	CALL(utimensat, directory, "file", NULL, 0);
	CALL(utimensat, file, NULL, NULL, 0);
	CALL(truncate, "fs/file", 1L);
	CALL(ftruncate, file, 2L);
	CALL(fallocate, file, 0, 0L, 3L);
	CALL(setxattr, "fs/file", "trusted.a", "1", 1L, 0);
	CALL(fremovexattr, file, "trusted.a");
	FAIL_OLD(EEXIST, mkdir, "fs/d", 0700);
}

TEST_F(metadata, changes)
{
	EXPECT_WORK(changes, .changes = 21);
}

static void on_descriptors(void)
{
	CALL(lseek, file, 1L << 40, SEEK_SET);
	CALL(lseek, directory, 0L, SEEK_SET);
	FAIL(EINVAL, lseek, file, -1L, SEEK_SET);
	CALL(getdents64, directory, data, 1000);
	CALL(getdents64, directory, data, 1000);
	CALL_OLD(getdents, directory, data, 1000);
	FAIL(ENOTDIR, getdents64, file, data, 1000);
	CALL(fsync, file);
	CALL(fdatasync, file);
	CALL(syncfs, file);
	CALL(sync_file_range, file, 0L, 0L, 0);
	CALL(mmap, NULL, PIECE, PROT_READ, MAP_SHARED, file, 0L);
}

TEST_F(metadata, on_descriptors)
{
	EXPECT_WORK(on_descriptors, .seeks = 2, .readdirs = 3, .syncs = 4, .mmaps = 1);
}

#ifdef __x86_64__
static void in_32_bits(void)
{
	struct {
		char path[16], result[256];
		uint32_t mapping[6];
	} *low = below_4g(sizeof(*low));

	strcpy(low->path, "fs/file");
	low->mapping[1] = PIECE;
	low->mapping[3] = MAP_SHARED;
	low->mapping[4] = must(int80(IA32_OPEN, (long)low->path, O_RDONLY));
	int80(IA32_OLD_MMAP, (long)low->mapping);
	must(int80(IA32_STAT64, (long)low->path, (long)low->result));
	must(int80(IA32_FSTAT64, file, (long)low->result));
	must(int80(IA32_LLSEEK, file, 1, 0, (long)low->result, SEEK_SET));
	must(int80(IA32_FSYNC, file));
	must(int80(IA32_UNLINK, (long)low->path));
	int80(IA32_UNLINK, (long)low->path);
}

TEST_F(metadata, in_32_bits)
{
	EXPECT_WORK(in_32_bits, .opens = 1, .mmaps = 1, .stats = 2, .seeks = 1, .syncs = 1,
		    .changes = 1, .misses = 1);
}
#endif

static void lookups(void)
{
	int ends[2];

	FAIL(ENODATA, getxattr, "fs/file", "trusted.none", data, 1L);
	FAIL(ENODATA, lgetxattr, "fs/file", "trusted.none", data, 1L);
	FAIL(ENODATA, fgetxattr, file, "trusted.none", data, 1L);
	CALL(listxattr, "fs/file", data, 100L);
	CALL(llistxattr, "fs", data, 100L);
	CALL(flistxattr, directory, data, 100L);
	CALL(statfs, "fs", data);
	CALL(fstatfs, file, data);
	FAIL_OLD(EINVAL, readlink, "fs/file", data, 100);
	FAIL(EINVAL, readlinkat, directory, "file", data, 100);
	CALL(ioctl, file, FIONREAD, data);
	FAIL(ENOTTY, ioctl, directory, TCGETS, data);

	/* No file system hears of these. */
	must(pipe(ends));
	CALL(ioctl, ends[0], FIONREAD, data);
	FAIL(EBADF, ioctl, -1, FIONREAD, data);
}

TEST_F(metadata, lookups_whatever_their_result)
{
	EXPECT_WORK(lookups, .lookups = 12);
}

static void locks(void)
{
	static const int commands[] = { F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW };

	CALL(flock, file, LOCK_EX);
	CALL(flock, file, LOCK_UN);
	CALL(flock, directory, LOCK_SH | LOCK_NB);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		CALL(fcntl, file, commands[i], &(struct flock){ .l_type = F_RDLCK });
	FAIL(EAGAIN, fcntl, file, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });

	CALL(fcntl, file, F_GETFL);
	CALL(fcntl, file, F_SETFD, FD_CLOEXEC);
	CALL(fcntl, file, F_GETOWN);
}

TEST_F(metadata, locks_whatever_their_result)
{
	EXPECT_WORK(locks, .locks = 10);
}

enum { NR_SETXATTRAT = 463, NR_GETXATTRAT, NR_LISTXATTRAT, NR_REMOVEXATTRAT };

static void attributes_at(void)
{
	struct { uint64_t value; uint32_t size, flags; } one = { (uintptr_t)data, 1, 0 };

	must(syscall(NR_SETXATTRAT, directory, "file", 0, "trusted.a", &one, sizeof(one)));
	must(syscall(NR_GETXATTRAT, directory, "file", 0, "trusted.a", &one, sizeof(one)));
	must(syscall(NR_REMOVEXATTRAT, directory, "file", 0, "trusted.a"));
	must_fail(ENOENT, syscall(NR_LISTXATTRAT, directory, "none", 0, NULL, 0L), "listxattrat");
}

TEST_F(metadata, the_newer_attribute_calls)
{
	if (syscall(NR_LISTXATTRAT, AT_FDCWD, ".", 0, NULL, 0L) < 0)
		SKIP(return, "setxattrat() came with Linux 6.13");
	EXPECT_WORK(attributes_at, .changes = 2, .misses = 1, .lookups = 1);
}

/* Every other call walks a path on another file system, and counts as nothing. */
static void after_other_walks(void)
{
	CALL(inotify_add_watch, CALL(inotify_init1, 0), "/proc", IN_OPEN);
	CALL(newfstatat, file, "", data, AT_EMPTY_PATH);
	FAIL_OLD(ENOTDIR, stat, "data/below", (void *)data);
	CALL(utimensat, file, NULL, NULL, 0);
	FAIL(ENOTDIR, chdir, "/proc/version");
	CALL(statx, file, "", AT_EMPTY_PATH, STATX_BASIC_STATS, data);
}

TEST_F(metadata, an_earlier_path_is_not_remembered)
{
	EXPECT_WORK(after_other_walks, .stats = 2, .changes = 1);
}

TEST_F(metadata, a_sync_of_everything_is_on_no_mount)
{
	pid_t pid;

	in_cgroup("job", pid)
		sync();
	EXPECT_FILE_CALLS(finished(pid), .syncs = 1);
	EXPECT_FILE_CALLS(named(mounts_of(snapshot(), "job"), "unknown"), .syncs = 1);
}
