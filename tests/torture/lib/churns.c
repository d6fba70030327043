// SPDX-License-Identifier: GPL-2.0-only
/* Tasks, cgroups and file systems that come, change and go. */
#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/cgroup.h"
#include "lib/guest.h"
#include "lib/module.h"
#include "lib/mount.h"
#include "lib/storm.h"
#include "lib/work.h"

static void *write_some(void *unused __always_unused)
{
	storm_writes(3);
	return NULL;
}

static void processes(long round)
{
	pid_t pid;

	in_child(pid) {
		become(ALICE + round % 3);
		storm_writes(3);
	}
	finish(pid);
}

static void threads(long round __always_unused)
{
	pthread_t first = start_thread(write_some, NULL), second = start_thread(write_some, NULL);

	pthread_join(first, NULL);
	pthread_join(second, NULL);
}

/* With no input, the copier exits at once. */
static void *exec_idle_copier(void *unused __always_unused)
{
	close(STDIN_FILENO);
	must(execl("./copier64", "copier64", NULL));
	return NULL;
}

/* Of a plain program or a set-uid one, by the leader or by a thread that takes its place. */
static void execs(long round)
{
	int status;
	pid_t pid;

	must(chmod("copier64", round & 1 ? 04755 : 0755));
	in_child(pid) {
		become(ALICE);
		storm_writes(1);
		if (round & 2)
			pthread_join(start_thread(exec_idle_copier, NULL), NULL);
		exec_idle_copier(NULL);
	}
	must(waitpid(pid, &status, 0));
	if (!WIFEXITED(status))
		die("an exec ended with status %#x", status);
}

static void *nap_and_exit(void *unused __always_unused)
{
	usleep(100);
	storm_writes(1);
	syscall(SYS_exit, 0);
	return NULL;
}

/* The leader is freed as soon as the last of them has exited, before that stops running. */
static void threads_outliving_their_leader(long round __always_unused)
{
	pid_t pid;

	in_child(pid) {
		start_thread(nap_and_exit, NULL);
		start_thread(nap_and_exit, NULL);
		syscall(SYS_exit, 0);
	}
	finish(pid);
}

static void cgroup_moves(long round)
{
	const char *name = text(STORM_CGROUP "/%d.%ld", getpid(), round);

	cgroup_enter(name, 0);
	threads(round);
	cgroup_enter(STORM_CGROUP, 0);
	storm_writes(1);
	cgroup_remove(name);
}

static void mounts(long round __always_unused)
{
	int fd;

	mount_tmpfs("mount");
	fd = must(open("mount/file", O_WRONLY));
	must(write(fd, "x", 1));
	must(close(fd));
	if (!access("mount/absent", F_OK))
		die("a new file system is not empty");
	must(umount("mount"));
}

#define LONG_NAME	"a-name-that-is-too-long-for-the-room-that-a-dentry-has-for-one"

static void *rename_to_and_fro(void *top)
{
	for (int i = 0; i < 3; i++) {
		must(renameat((long)top, "a", (long)top, LONG_NAME));
		must(renameat((long)top, LONG_NAME, (long)top, "a"));
	}
	must(umount2(text("/proc/self/fd/%ld", (long)top), MNT_DETACH));
	return NULL;
}

/* For traces, which walk from a file to the root without a lock. */
static void renames_above_an_open_file(long round __always_unused)
{
	long top, directory, file;
	pthread_t renamer;

	mount_tmpfs("renames");
	must(mkdir("renames/a", 0755));
	top = must(open("renames", O_PATH));
	directory = must(open("renames/a", O_PATH));
	file = must(creat("renames/a/file", 0644));
	renamer = start_thread(rename_to_and_fro, (void *)top);
	while (pthread_tryjoin_np(renamer, NULL)) {
		must(pwrite(file, "x", 1, 0));
		must(faccessat(directory, "file", F_OK, 0));
		usleep(100);
	}
	close(file);
	close(directory);
	close(top);
}

static void identities(long round)
{
	if (!round)
		become(BOB);
	must(prctl(PR_SET_DUMPABLE, round % 2));
	rename_self(round % 3 ? "tick" : "tock");
	try_pin(round % GUEST_CPUS);	/* fails while that CPU is offline */
	storm_writes(3);
}

static void containers(long round)
{
	pid_t pid, init;

	in_child(pid) {
		become(ALICE);
		must(unshare(CLONE_NEWUSER | CLONE_NEWPID));
		in_child(init)
			threads(round);
		finish(init);
	}
	finish(pid);
}

static void submit_reads(int fd, unsigned int count)
{
	struct io_uring_params setup = {};
	int ring = must(syscall(SYS_io_uring_setup, count, &setup));
	char *queue = mmap(NULL, setup.sq_off.array + count * sizeof(__u32),
			   PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *requests = mmap(NULL, count * sizeof(*requests), PROT_READ | PROT_WRITE,
					     MAP_SHARED, ring, IORING_OFF_SQES);

	if (queue == MAP_FAILED || requests == MAP_FAILED)
		die("cannot map a ring");
	for (unsigned int i = 0; i < count; i++) {
		requests[i] = (struct io_uring_sqe){
			.opcode = IORING_OP_READ,
			.flags = i % 2 ? IOSQE_ASYNC : 0,
			.fd = i % 4 < 2 ? fd : data_fd,
			.addr = (unsigned long)data,
			.len = 1,
		};
		((__u32 *)(queue + setup.sq_off.array))[i] = i;
	}
	*(__u32 *)(queue + setup.sq_off.tail) = count;
	must(syscall(SYS_io_uring_enter, ring, count, 0, 0, NULL, 0));
}

/* Workers complete some of its requests, and the rest complete while it exits. */
static void abandoned_rings(long round __always_unused)
{
	int ends[2];
	pid_t pid;

	must(pipe(ends));
	in_child(pid)
		submit_reads(ends[0], 8);
	must(write(ends[1], "12", 2));
	finish(pid);
	must(write(ends[1], "34", 2));
	close(ends[0]);
	close(ends[1]);
}

static void set_parameter(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0)
		return;
	if (dprintf(fd, "%s", value) < 0 && errno != ENODEV)
		die("cannot set %s", path);
	close(fd);
}

static void parameters(long round)
{
	set_parameter(PARAMETER("small_bytes"), round % 2 ? "1" : "1073741824");
	set_parameter(PARAMETER("unprivileged"), round % 4 ? "1" : "0");
	set_parameter(PARAMETER("tracing"), round % 5 ? "all" : "root");
}

activity *const churns[] = {
	processes,
	threads,
	execs,
	threads_outliving_their_leader,
	cgroup_moves,
	mounts,
	renames_above_an_open_file,
	identities,
	containers,
	abandoned_rings,
	parameters,
	NULL
};
