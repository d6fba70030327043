// SPDX-License-Identifier: GPL-2.0-only
/*
 * Seeded random file calls under a trace, which has to name whatever they are given.
 * Two threads share their descriptors, their root and their working directory.
 */
#include <limits.h>
#include <sys/mman.h>

#include "torture.h"

GUEST_FIXTURE(calls, NULL) {
	uid_t user;
};

FIXTURE_VARIANT_ADD(calls, root) { ROOT };
FIXTURE_VARIANT_ADD(calls, user) { ALICE };

#define FIRST_SLOT	100
#define SLOTS		8

static struct {
	atomic_long opens, mkdirs;
} *done;

/* Descriptors that no random call would arrive at. They stay open. */
static int odd_fds[7];
static char long_name[NAME_MAX + 1];

static long a_slot(void)
{
	return FIRST_SLOT + below(SLOTS);
}

static long a_descriptor(void)
{
	if (!below(16))
		return FIRST_SLOT + (any_number() & INT_MAX);
	return below(4) ? a_slot() : one_of(odd_fds);
}

static long a_path(void)
{
	static _Thread_local char paths[2][2 * PATH_MAX];
	static _Thread_local int turn;
	const char *const names[] = { "a", "a", "b", "b", ".", "..", "", "\n\xff", long_name };
	char *path = paths[turn++ % 2], *end = path;

	if (!below(16))
		return below(2) ? (long)any_number() : (long)a_buffer();
	if (!below(16))
		end = (char *)memset(path, '/', PATH_MAX) + PATH_MAX - below(8);
	for (end = stpcpy(end, one_of(names)); !below(3) && end < path + PATH_MAX;)
		end = stpcpy(stpcpy(end, "/"), one_of(names));
	return (long)path;
}

static long an_argument(char kind)
{
	static const int open_flags[] = { O_RDONLY, O_RDWR | O_CREAT, O_RDWR | O_CREAT | O_APPEND,
					  O_PATH | O_NOFOLLOW, O_DIRECTORY, O_RDWR | O_TMPFILE };
	static const int at_flags[] = { 0, 0, AT_EMPTY_PATH, AT_REMOVEDIR, RENAME_EXCHANGE, -1 };

	switch (kind) {
	case 'f':
		return a_descriptor();
	case 'd':
		return below(2) ? AT_FDCWD : a_descriptor();
	case 'c':
		return a_slot();
	case 'p':
		return a_path();
	case 'b':
		return (long)a_buffer();
	case 'B':
		return below(2) ? 0 : (long)a_buffer();
	case 'o':
		return one_of(open_flags);
	case 'a':
		return one_of(at_flags);
	case 'm':
		return 0777;
	case 's':
		return below(300);
	case 'n':
		return any_number();
	default:
		return kind - '0';
	}
}

/* Each letter is an argument, as above. */
static const struct {
	long nr;
	char arguments[6];
} calls[] = {
	{ SYS_open, "pom" },		{ SYS_openat, "dpom" },		{ SYS_openat, "dpom" },
	{ SYS_close, "c" },		{ SYS_read, "fbs" },		{ SYS_write, "fbs" },
	{ SYS_pread64, "fbsn" },	{ SYS_pwrite64, "fbsn" },	{ SYS_preadv2, "fb1n00" },
	{ SYS_lseek, "fn0" },		{ SYS_sendfile, "ffBs" },	{ SYS_splice, "fBfBs2" },
	{ SYS_ftruncate, "fs" },	{ SYS_truncate, "ps" },		{ SYS_fdatasync, "f" },
	{ SYS_getdents64, "fbs" },	{ SYS_fstat, "fb" },		{ SYS_newfstatat, "dpba" },
	{ SYS_statx, "dpanb" },		{ SYS_faccessat2, "dp0a" },	{ SYS_readlinkat, "dpbs" },
	{ SYS_mkdirat, "dpm" },		{ SYS_mkdir, "pm" },		{ SYS_unlinkat, "dpa" },
	{ SYS_rename, "pp" },		{ SYS_renameat2, "dpdpa" },	{ SYS_linkat, "dpdpa" },
	{ SYS_symlinkat, "pdp" },	{ SYS_fchmodat, "dpm" },	{ SYS_utimensat, "dpBa" },
	{ SYS_chdir, "p" },		{ SYS_fchdir, "f" },		{ SYS_chroot, "p" },
	{ SYS_execveat, "dp00a" },	{ SYS_openat2, "dpbs" },	{ SYS_mmap, "0s11f0" },
	{ SYS_fallocate, "f0ss" },	{ SYS_statfs, "pb" },		{ SYS_copy_file_range, "fBfBs0" },
};

static void make_a_call(void)
{
	const typeof(*calls) *call = &one_of(calls);
	long nr = call->nr, with[6] = {}, result;

	for (int i = 0; i < 6 && call->arguments[i]; i++)
		with[i] = an_argument(call->arguments[i]);
	result = syscall(nr, with[0], with[1], with[2], with[3], with[4], with[5]);
	if (result == -1)
		return;
	done->mkdirs += nr == SYS_mkdir || nr == SYS_mkdirat;
	if (nr == SYS_mmap)
		must(munmap((void *)result, with[1]));
	if (nr == SYS_open || nr == SYS_openat || nr == SYS_openat2) {
		done->opens++;
		must(dup2(result, a_slot()));
		must(close(result));
	}
}

static void *call_away(void *cpu)
{
	random_init((long)cpu);
	pin((long)cpu);
	for (long n = scaled(20000); n; n--)
		make_a_call();
	return NULL;
}

static int open_nest(const char *name, int depth)
{
	must(chdir("/"));
	while (depth--) {
		must(mkdir(name, 0777));
		must(chdir(name));
	}
	return must(open(".", O_RDONLY));
}

/* No path leads out of a mount that is detached. */
static void enter_a_sandbox(void)
{
	mount_tmpfs("sandbox");
	must(chdir("sandbox"));
	must(umount2(".", MNT_DETACH));
	must(chroot("."));
	umask(0);
	memset(long_name, 'x', NAME_MAX);
	must(pipe2(odd_fds, O_NONBLOCK));
	odd_fds[2] = must(memfd_create("odd", 0));
	odd_fds[3] = must(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0));
	odd_fds[4] = open_nest(long_name, PATH_MAX / NAME_MAX);
	odd_fds[5] = open_nest("d", PATH_MAX / 2 + 10);
	odd_fds[6] = open_nest("", 0);
}

static long successes(struct calls some)
{
	long count = 0;

	for (long i = 0; i < some.count; i++)
		count += some.at[i].result >= 0;
	return count;
}

TEST_F(calls, at_random)
{
	struct trace *trace;
	long emitted;
	pid_t pid;

	done = shared(sizeof(*done));
	load_with_every_hook("");
	must(seteuid(variant->user));
	trace = trace_open(.buffer_bytes = 4 << 20);
	must(seteuid(ROOT));
	in_child(pid) {
		pthread_t other;

		enter_a_sandbox();
		become(variant->user);
		trace_join(trace);
		other = start_thread(call_away, (void *)1);
		call_away((void *)2);
		pthread_join(other, NULL);
	}
	read_until_it_exits(trace, pid);
	finish(pid);
	trace_finish(trace);

	emitted = successes(calls_on(trace, IXSTAT_OP_MKDIR, ""));
	TH_LOG("%ld calls emitted and %ld lost; %ld opens and %ld mkdirs worked", trace->calls.count,
	       trace->lost_calls, (long)done->opens, (long)done->mkdirs);
	EXPECT_LT(0, emitted);
	EXPECT_BETWEEN(done->mkdirs - trace->lost_calls, (long)done->mkdirs, emitted);
	EXPECT_EQ((long)done->opens, trace->total.opens);
	EXPECT_TRUE(cgroups_add_up(snapshot()));
}
