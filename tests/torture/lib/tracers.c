// SPDX-License-Identifier: GPL-2.0-only
/* Traces that start, attach, sample, stop and are abandoned. What root reads must parse. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "lib/device.h"
#include "lib/storm.h"
#include "lib/trace.h"
#include "lib/work.h"

/* Ends the process quietly after an allowed error. */
static int trace_or_leave(pid_t pid, int cgroup_depth)
{
	struct ixstat_trace_request request = {
		.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER,
		.flags = getpid() % 4 ? IXSTAT_TRACE_STACKS : 0,
		.pid = pid,
		.cgroup_depth = cgroup_depth,
	};
	int device = open(DEVICE, O_RDONLY);
	int fd = device < 0 ? -1 : ioctl(device, IXSTAT_IOC_TRACE, &request);

	if (fd >= 0)
		return fd;
	/* Without the system call hooks there is nothing to trace with. */
	allow_error(errno == EOPNOTSUPP ? 0 : -errno);
	_exit(0);
}

static bool try_to_join(int fd)
{
	int err = ioctl(fd, IXSTAT_IOC_JOIN) && errno != EALREADY ? -errno : 0;

	allow_error(err);
	return !err;
}

/* Everything that the test has started. It is left running, stopped unread, or finished. */
static void attach_as_root(pid_t test, long round)
{
	struct trace *trace = trace_adopt(trace_or_leave(test, 0));

	for (int i = 0; i < 4; i++) {
		usleep(50000);
		trace_read(trace);
	}
	if (round % 3 == 1)
		must(ioctl(trace->fd, IXSTAT_IOC_STOP));
	if (round % 3 == 2)
		trace_finish(trace);
}

/* Her own tasks in the storm's cgroup. She may be shut out at any read, so nothing is parsed. */
static void attach_as_alice(void)
{
	int fd;

	become(ALICE);
	fd = trace_or_leave(getpid(), 2);
	try_to_join(fd);
	for (int i = 0; i < 4; i++) {
		usleep(50000);
		small_reads(1);
		allow_error(read(fd, data, 1 << 4 * i) < 0 ? -errno : 0);
	}
}

static void attachments(long round)
{
	pid_t test = getppid(), pid;

	storm_give_way();
	in_child(pid) {
		if (round % 2)
			attach_as_alice();
		else
			attach_as_root(test, round / 2);
	}
	finish(pid);
}

#define JOB_READS	9

static void *read_some(void *unused __always_unused)
{
	small_reads(JOB_READS / 3);
	return NULL;
}

/* By a thread, by a child of another owner that is then killed, and by itself. */
static void do_a_job(void)
{
	pthread_t thread = start_thread(read_some, NULL);
	pid_t pid;

	in_child(pid) {
		become(BOB);
		read_some(NULL);
		raise(SIGKILL);
	}
	read_some(NULL);
	pthread_join(thread, NULL);
	must(waitpid(pid, NULL, 0));
}

/* However short of room the module is, the total is right or says that it is not. */
static void launch(void)
{
	struct trace *trace = trace_adopt(trace_or_leave(0, 0));
	pid_t pid;

	in_child(pid)
		if (try_to_join(trace->fd))
			do_a_job();
	finish(pid);
	trace_finish(trace);
	if (trace->nr_threads && !trace->missed && trace->total.reads != JOB_READS)
		die("a trace has %ld of %d reads", trace->total.reads, JOB_READS);
}

/* The last descriptor goes with a followed task, in the middle of the job. */
static void launch_and_abandon(void)
{
	int fd = trace_or_leave(0, 0);
	pid_t pid;

	try_to_join(fd);
	in_child(pid) {
		read_some(NULL);
		raise(SIGKILL);
	}
	close(fd);
	do_a_job();
	must(waitpid(pid, NULL, 0));
}

static void launches(long round)
{
	pid_t pid;

	storm_give_way();
	in_child(pid) {
		if (round % 3 == 2)
			launch_and_abandon();
		else
			launch();
	}
	finish(pid);
}

activity *const tracers[] = {
	attachments,
	launches,
	NULL
};
