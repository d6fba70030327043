// SPDX-License-Identifier: GPL-2.0-only
/* Whom a trace follows, and who may have one. */
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "lib/trace.h"
#include "selftest.h"

GUEST_FIXTURE(follow, SHARED_LOAD);

static long writes_in(const struct trace *trace)
{
	return calls_on(trace, IXSTAT_OP_PWRITE, "/data").count;
}

static void *write_ten(void *argument)
{
	small_writes(10);
	return argument;
}

TEST_F(follow, threads_daemons_and_the_killed)
{
	pid_t pid, *others = shared(2 * sizeof(*others)), child;
	struct trace *trace = trace_open();

	must(prctl(PR_SET_CHILD_SUBREAPER, 1));
	in_child(pid) {
		small_writes(5);
		trace_join(trace);
		small_writes(1);
		pthread_join(start_thread(write_ten, NULL), NULL);
		in_child(child) {
			small_writes(100);
			raise(SIGKILL);
		}
		others[0] = must(wait(NULL));
		in_child(child) {
			must(setsid());
			halt();
			rename_self("daemon");
			small_writes(1000);
		}
		await_halt(child);
		others[1] = child;
	}
	finish(pid);
	small_writes(7);
	finish(others[1]);
	trace_finish(trace);

	EXPECT_EQ(1111, writes_in(trace));
	EXPECT_EQ(1111, trace->total.small_writes);
	EXPECT_EQ(4, trace->nr_threads);
	EXPECT_EQ(0, trace->live + trace->missed + trace->lost_records);
	EXPECT_EQ(10, thread_of(trace, pid)->counts.writes);
	EXPECT_EQ(SIGKILL, thread_of(trace, others[0])->status);
	EXPECT_EQ(pid, thread_of(trace, others[1])->ppid);
	EXPECT_EQ(1, thread_of(trace, others[1])->creator);
	EXPECT_STREQ("daemon", thread_of(trace, others[1])->comm);
}

TEST_F(follow, counts_agree_with_the_rows)
{
	pid_t pid, *worker = shared(sizeof(*worker)), child;
	struct trace *trace = trace_open();
	struct rows rows;

	in_child(pid) {
		trace_join(trace);
		in_child(child) {
			sleep_times(20);
			small_writes(30);
			cgroup_enter("elsewhere", 0);
			small_reads(40);
		}
		finish(child);
		*worker = child;
	}
	finish(pid);
	trace_finish(trace);
	rows = process(snapshot(), *worker);
	for (int i = 0; i < IXSTAT_NR_COUNTERS; i++)
		if (only(rows)->has[counters[i].attr])
			EXPECT_EQ(rows_sum(rows, counters[i].attr), thread_of(trace, *worker)->counts.of[i]);
}

static pid_t start_waiting_writer(uid_t user, const char *cgroup_name, long writes)
{
	pid_t pid;

	in_cgroup(cgroup_name, pid) {
		become(user);
		small_writes(3);
		halt();
		small_writes(writes);
		halt();
	}
	await_halt(pid);
	return pid;
}

TEST_F(follow, a_running_process_and_no_other)
{
	pid_t pid = start_waiting_writer(ROOT, "", 10), other = start_waiting_writer(ROOT, "", 200);
	struct trace *trace = trace_open(.pid = pid);

	advance(pid);
	advance(other);
	trace_finish(trace);
	EXPECT_EQ(10, writes_in(trace));
	EXPECT_EQ(10, trace->total.writes);
	EXPECT_EQ(IXSTAT_ENDED_STOP, thread_of(trace, pid)->ending);
}

TEST_F(follow, a_job_and_those_that_enter_it)
{
	pid_t outsider = start_waiting_writer(ALICE, "other", 2000), first, second;
	struct trace *trace;

	cgroup_enter("job", outsider);
	cgroup_enter("other", outsider);
	first = start_waiting_writer(ALICE, "job/step0", 10);
	second = start_waiting_writer(BOB, "job/step1", 200);
	trace = trace_open(.pid = first, .cgroup_depth = 2);
	advance(first);
	advance(second);
	advance(outsider);
	start_waiting_writer(ALICE, "job/step2", 0);
	trace_finish(trace);
	EXPECT_EQ(213, writes_in(trace));
	EXPECT_EQ(213, trace->total.writes);
	EXPECT_EQ(-EINVAL, try_trace(.pid = first, .cgroup_depth = 4));
}

TEST_F(follow, more_threads_than_the_buffer_holds_are_all_detached)
{
	struct trace *trace = trace_open(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER);
	pid_t pid;

	in_child(pid) {
		trace_join(trace);
		start_crowd("", 1000, 1);
	}
	await((trace_read(trace), waitpid(pid, NULL, WNOHANG) == pid));
	trace_finish(trace);
	EXPECT_EQ(0, trace->lost_records + trace->missed);
	EXPECT_EQ(1002, trace->nr_threads);
	EXPECT_EQ(1000, writes_in(trace));
}

TEST_F(follow, traces_nest)
{
	struct trace *outer = trace_open(), *inner = trace_open();
	pid_t pid;

	in_child(pid) {
		trace_join(outer);
		small_writes(1);
		trace_join(inner);
		EXPECT_EQ(-1, ioctl(inner->fd, IXSTAT_IOC_JOIN));
		small_writes(10);
	}
	finish(pid);
	trace_finish(inner);
	trace_finish(outer);
	EXPECT_EQ(10, writes_in(inner));
	EXPECT_EQ(11, writes_in(outer));
	EXPECT_EQ(11, outer->total.writes);
}

TEST_F(follow, the_program_outlives_its_reader)
{
	struct trace *trace = trace_open();
	pid_t pid;

	in_child(pid) {
		trace_join(trace);
		close(trace->fd);
		small_writes(1);
		halt();
		small_writes(10);
	}
	await_halt(pid);
	close(trace->fd);
	EXPECT_EQ(0, module_try_unload());
	finish(pid);
}

TEST_F(follow, a_set_uid_program_is_hidden)
{
	struct trace *trace;
	pid_t pid;

	guest_install("copier64");
	must(chmod("copier64", 04755));
	become(ALICE);
	trace = trace_open();
	in_child(pid) {
		trace_join(trace);
		small_writes(2);
		exec_copier("./copier64");
	}
	finish(pid);
	trace_finish(trace);
	EXPECT_EQ(2 + 1, trace->calls.count);
	EXPECT_EQ(2, trace->total.writes);
	EXPECT_EQ(0, trace->total.reads);
	EXPECT_EQ(IXSTAT_ENDED_HIDDEN, thread_of(trace, pid)->ending);
	EXPECT_STREQ("", thread_of(trace, pid)->comm);
}

/* As a service with AmbientCapabilities is. The kernel would not let her ptrace it. */
TEST_F(follow, a_task_with_a_capability_is_hidden)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = { { .permitted = 1 << CAP_DAC_READ_SEARCH } };
	pid_t pid;

	in_child(pid) {
		must(prctl(PR_SET_KEEPCAPS, 1));
		become(ALICE);
		must(syscall(SYS_capset, &header, sets));
		halt();
	}
	await_halt(pid);
	become(ALICE);
	EXPECT_EQ(1, where(of_kind(where(snapshot(), PID, pid), PROCESS), UID, ALICE).count);
	EXPECT_EQ(-ESRCH, try_trace(.pid = pid));
}

/* The child has every capability in its namespace, which is root's or her own. */
TEST_F(follow, capabilities_in_a_namespace_hide_a_task_from_all_but_its_owner)
{
	pid_t in_roots, in_hers;

	in_child(in_roots) {
		must(unshare(CLONE_NEWUSER));
		halt();
		must(prctl(PR_SET_KEEPCAPS, 1));
		become(ALICE);
		halt();
	}
	await_halt(in_roots);
	write_file(text("/proc/%d/uid_map", in_roots), "0 0 65536");
	write_file(text("/proc/%d/gid_map", in_roots), "0 0 65536");
	advance(in_roots);
	become(ALICE);
	in_child(in_hers) {
		must(unshare(CLONE_NEWUSER));
		halt();
	}
	await_halt(in_hers);
	EXPECT_EQ(1, where(of_kind(where(snapshot(), PID, in_roots), PROCESS), UID, ALICE).count);
	EXPECT_EQ(-ESRCH, try_trace(.pid = in_roots));
	EXPECT_LE(0, try_trace(.pid = in_hers));
}

TEST_F(follow, a_refused_thread_is_missed_once)
{
	struct trace *trace;
	pid_t pid;

	in_child(pid)
		for (;; small_writes(1))
			halt();
	await_halt(pid);
	for (int i = 0; i < 8 + 3; i++) {
		if (i <= 8)
			trace = trace_open(.pid = pid, .buffer_bytes = IXSTAT_TRACE_MIN_BUFFER);
		cgroup_enter(text("%d", i), pid);
		advance(pid);
	}
	trace_finish(trace);
	EXPECT_EQ(1, trace->missed);
}

TEST_F(follow, what_is_hidden_may_show_again)
{
	struct trace *trace;
	pid_t pid, child;

	become(ALICE);
	trace = trace_open();
	in_child(pid) {
		trace_join(trace);
		must(prctl(PR_SET_DUMPABLE, 0));
		in_child(child) {
			small_writes(100);
			EXPECT_EQ(-1, access("secret", F_OK));
			must(prctl(PR_SET_DUMPABLE, 1));
			small_writes(1);
		}
		finish(child);
	}
	finish(pid);
	trace_finish(trace);
	EXPECT_EQ(1, trace->calls.count);
	EXPECT_EQ(1, trace->total.writes);
	EXPECT_EQ(0, trace->total.misses);
	EXPECT_EQ(1, trace->threads[2].creator);
}

TEST_F(follow, root_sees_through_a_change_of_owner)
{
	struct trace *trace = trace_open();
	pid_t pid;

	in_child(pid) {
		trace_join(trace);
		small_writes(1);
		become(ALICE);
		small_writes(10);
	}
	finish(pid);
	trace_finish(trace);
	EXPECT_EQ(11, writes_in(trace));
	EXPECT_EQ(11, thread_of(trace, pid)->counts.writes);
}

TEST_F(follow, a_user_gets_nothing_of_another)
{
	pid_t own = start_waiting_writer(ALICE, "job", 1), bobs = start_waiting_writer(BOB, "job", 10);
	struct trace *trace;
	pid_t pid;

	must(seteuid(ALICE));
	EXPECT_EQ(-ESRCH, try_trace(.pid = bobs));
	EXPECT_EQ(-ESRCH, try_trace(.pid = 1));
	trace = trace_open(.pid = own, .cgroup_depth = 1);
	must(seteuid(ROOT));
	in_child(pid) {
		become(BOB);
		EXPECT_EQ(EPERM, ioctl(trace->fd, IXSTAT_IOC_JOIN) ? errno : 0);
		small_writes(100);
	}
	finish(pid);
	advance(own);
	advance(bobs);
	trace_finish(trace);
	EXPECT_EQ(1, writes_in(trace));
	EXPECT_EQ(1, trace->total.writes);
}

static int try_as(uid_t user)
{
	int fd;

	must(seteuid(user));
	fd = try_trace();
	must(seteuid(ROOT));
	return fd < 0 ? fd : close(fd);
}

TEST_F(follow, the_parameter_says_who_may)
{
	int fd;

	must(seteuid(ALICE));
	fd = must(try_trace());
	must(seteuid(ROOT));
	write_file(PARAMETER("tracing"), "root\n");
	EXPECT_EQ(-EPERM, try_as(ALICE));
	EXPECT_EQ(-1, read(fd, data, DATA_SIZE));
	EXPECT_EQ(0, try_as(ROOT));
	write_file(PARAMETER("tracing"), "off");
	EXPECT_EQ(-EPERM, try_as(ROOT));
	EXPECT_EQ(-EINVAL, try_write_file(PARAMETER("tracing"), "some"));
	write_file(PARAMETER("tracing"), "all");
	EXPECT_EQ(0, try_as(ALICE));
}

TEST_F(follow, root_needs_its_capability)
{
	must(unshare(CLONE_NEWUSER));
	EXPECT_EQ(-EPERM, try_trace());
}

TEST_F(follow, each_user_has_a_quota)
{
	int fd;

	write_file(PARAMETER("trace_mib"), "2");
	must(seteuid(ALICE));
	fd = must(try_trace());
	must(try_trace());
	EXPECT_EQ(-EDQUOT, try_trace(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER));
	must(seteuid(ROOT));
	EXPECT_EQ(0, try_as(BOB));
	close(fd);
	EXPECT_EQ(0, try_as(ALICE));
	write_file(PARAMETER("trace_mib"), "256");
}

TEST_F(follow, bad_requests)
{
	EXPECT_EQ(-EINVAL, try_trace(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER + 1));
	EXPECT_EQ(-EINVAL, try_trace(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER / 2));
	EXPECT_EQ(-EINVAL, try_trace(.buffer_bytes = IXSTAT_TRACE_MAX_BUFFER * 2));
	EXPECT_EQ(-EINVAL, try_trace(.flags = 4));
	EXPECT_EQ(-EINVAL, try_trace(.cgroup_depth = 1));
	EXPECT_EQ(-ESRCH, try_trace(.pid = 4000000));
}

/* Attaching or detaching a hook interrupts each other CPU several times. */
/* The worker would do the patching, with 9 cross-calls or more. Waking us can take 2 a trace. */
TEST_F(follow, traces_come_and_go_without_patching_the_kernel)
{
	long before;

	must(close(try_trace()));
	before = sum(workers(snapshot()), XCAL);
	for (int i = 0; i < 50; i++)
		must(close(try_trace(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER)));
	EXPECT_GT(50 * 9, sum(workers(snapshot()), XCAL) - before);
}
