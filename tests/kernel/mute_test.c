// SPDX-License-Identifier: GPL-2.0-only
/* Each call of a muted thread is emitted or in a gap, and never both. */
#include <linux/aio_abi.h>
#include <sys/ioctl.h>

#include "lib/trace.h"
#include "selftest.h"

#define LEAD	7

GUEST_FIXTURE(mute, "");

/* Runs the statement that follows in a muted process. */
#define in_muted(trace, pid)	for (; fork_muted(trace, &(pid)); _exit(0))

static bool fork_muted(struct trace *trace, pid_t *pid)
{
	if (!fork_is_child(pid))
		return false;
	trace_join(trace);
	must(trace_mute(trace, getpid(), LEAD));
	return true;
}

static long emitted(const struct trace *trace)
{
	return calls_on(trace, IXSTAT_OP_PWRITE, "/data").count;
}

static long unseen(const struct trace *trace)
{
	long writes = 0;

	for (int id = 1; id < MAX_THREADS; id++)
		writes += trace->threads[id].unseen[IXSTAT_GAP_WRITES];
	return writes;
}

TEST_F(mute, gaps_lie_between_the_emitted_calls)
{
	const long expected[] = { IXSTAT_OP_OPEN, OP_GAP, IXSTAT_OP_SYNC, OP_GAP, IXSTAT_OP_CLOSE, OP_GAP };
	struct trace *trace = trace_open();
	const struct thread *thread;
	int ends[2], fd;
	pid_t pid;

	must(pipe(ends));
	in_muted(trace, pid) {
		must(write(ends[1], data, 1));
		fd = must(open("fresh", O_RDWR | O_CREAT, 0600));
		must(write(fd, data, 100));
		must(write(ends[1], data, 1));
		must(write(fd, data, 20));
		must(fsync(fd));
		must(lseek(fd, 0, SEEK_SET));
		must(read(fd, data, 4096));
		must(close(fd));
		small_reads(3);
	}
	finish(pid);
	trace_finish(trace);

	thread = thread_of(trace, pid);
	ASSERT_EQ(ARRAY_SIZE(expected), trace->calls.count);
	for (long i = 0; i < trace->calls.count; i++)
		EXPECT_EQ(expected[i], trace->calls.at[i].op);
	EXPECT_EQ(1, calls_on(trace, IXSTAT_OP_CLOSE, "/fresh").count);
	EXPECT_EQ(LEAD, thread->lead);
	EXPECT_EQ(2, thread->unseen[IXSTAT_GAP_WRITES]);
	EXPECT_EQ(120, thread->unseen[IXSTAT_GAP_WRITE_BYTES]);
	EXPECT_EQ(4, thread->unseen[IXSTAT_GAP_READS]);
	EXPECT_EQ(123, thread->unseen[IXSTAT_GAP_READ_BYTES]);
	EXPECT_EQ(1, thread->unseen[IXSTAT_GAP_SEEKS]);
	EXPECT_EQ(123, trace->total.read_bytes);
}

TEST_F(mute, unmuting_takes_effect_within_a_gap)
{
	struct trace *trace = trace_open();
	pid_t pid;

	in_muted(trace, pid) {
		small_writes(10 * IXSTAT_GAP_CALLS + 1);
		must(trace_mute(trace, getpid(), 0));
		small_writes(1000);
	}
	finish(pid);
	trace_finish(trace);
	EXPECT_BETWEEN(1000 - IXSTAT_GAP_CALLS, 1000, emitted(trace));
	EXPECT_EQ(10 * IXSTAT_GAP_CALLS + 1001, emitted(trace) + unseen(trace));
	EXPECT_EQ(10 * IXSTAT_GAP_CALLS + 1001, trace->total.writes);
	EXPECT_EQ(IXSTAT_GAP_CALLS, thread_of(trace, pid)->longest_gap);
}

TEST_F(mute, a_gap_survives_a_move_a_kill_and_a_stop)
{
	struct trace *trace = trace_open();
	pid_t killed, left;

	in_muted(trace, killed) {
		small_writes(1);
		halt();
		small_writes(10);
		halt();
	}
	await_halt(killed);
	cgroup_enter("elsewhere", killed);
	advance(killed);
	end_by(killed, SIGKILL);
	in_muted(trace, left) {
		small_writes(100);
		halt();
		small_writes(1000);
		must(fsync(data_fd));
	}
	await_halt(left);
	trace_finish(trace);
	EXPECT_EQ(111, emitted(trace) + unseen(trace));
	EXPECT_EQ(111, trace->total.writes);
	EXPECT_EQ(1100, sum(finished(left), WRITES));
}

TEST_F(mute, children_and_new_programs_are_not_muted)
{
	struct trace *trace = trace_open();
	pid_t pid, child;

	guest_install("copier64");
	in_muted(trace, pid) {
		small_writes(5);
		in_child(child)
			small_writes(30);
		finish(child);
		exec_copier("./copier64");
	}
	finish(pid);
	trace_finish(trace);
	EXPECT_EQ(30, emitted(trace));
	EXPECT_EQ(COPIES, calls_on(trace, IXSTAT_OP_READ, "").count);
}

TEST_F(mute, aio_is_emitted)
{
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_PWRITE, .aio_fildes = data_fd,
				.aio_buf = (unsigned long)data, .aio_nbytes = 9 }, *requests = &request;
	struct trace *trace = trace_open();
	aio_context_t context = 0;
	pid_t pid;

	in_muted(trace, pid) {
		must(syscall(SYS_io_setup, 1, &context));
		small_writes(5);
		must(syscall(SYS_io_submit, context, 1, &requests));
	}
	finish(pid);
	trace_finish(trace);
	EXPECT_EQ(1, calls_on(trace, IXSTAT_OP_ASYNC_WRITE, "/data").count);
	EXPECT_EQ(5, unseen(trace));
}

TEST_F(mute, another_trace_still_gets_its_calls)
{
	struct trace *trace = trace_open(), *other = trace_open();
	pid_t pid;

	in_muted(trace, pid) {
		small_writes(5);
		trace_join(other);
		small_writes(30);
	}
	finish(pid);
	trace_finish(trace);
	trace_finish(other);
	EXPECT_EQ(30, emitted(other));
	EXPECT_EQ(30, emitted(trace));
	EXPECT_EQ(5, unseen(trace));
}

TEST_F(mute, only_a_thread_that_it_sees)
{
	struct trace *trace, *other;
	pid_t pid;

	must(seteuid(ALICE));
	trace = trace_open();
	other = trace_open();
	must(seteuid(ROOT));
	in_child(pid) {
		become(ALICE);
		trace_join(trace);
		must(trace_mute(trace, getpid(), LEAD));
		small_writes(5);
		halt();
		must(prctl(PR_SET_DUMPABLE, 0));
		small_writes(30);
		halt();
		must(prctl(PR_SET_DUMPABLE, 1));
		small_writes(100);
	}
	await_halt(pid);
	EXPECT_EQ(-ESRCH, trace_mute(other, pid, LEAD));
	EXPECT_EQ(-ESRCH, trace_mute(trace, getpid(), LEAD));
	EXPECT_EQ(-ESRCH, trace_mute(trace, 0, LEAD));
	EXPECT_EQ(-EINVAL, trace_mute(trace, -1, LEAD));
	EXPECT_EQ(EFAULT, ioctl(trace->fd, IXSTAT_IOC_MUTE, NULL) ? errno : 0);
	advance(pid);
	EXPECT_EQ(-ESRCH, trace_mute(trace, pid, LEAD));
	finish(pid);
	trace_finish(trace);
	EXPECT_EQ(5, unseen(trace));
	EXPECT_EQ(100, emitted(trace));
}

TEST_F(mute, a_full_buffer_counts_what_it_loses)
{
	struct trace *trace = trace_open(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER);
	const long rounds = 3000;
	pid_t pid;

	in_muted(trace, pid) {
		for (long i = 0; i < rounds; i++) {
			small_writes(2);
			must(fsync(data_fd));
		}
	}
	finish(pid);
	trace_finish(trace);
	EXPECT_LT(0, trace->lost_calls);
	/* Faults are lost as calls are. */
	EXPECT_BETWEEN(3 * rounds, 3 * rounds + trace->total.minf + trace->total.mjf,
		       emitted(trace) + unseen(trace) + trace->lost_calls +
		       calls_on(trace, IXSTAT_OP_SYNC, "/data").count);
}

TEST_F(mute, nothing_is_lost_while_it_is_switched_on_and_off)
{
	atomic_long *writes = shared(2 * sizeof(*writes)), *stop = writes + 1;
	struct trace *trace = trace_open(.buffer_bytes = 16 << 20);
	pid_t pid;

	in_muted(trace, pid)
		for (; !*stop; *writes += 1)
			small_writes(1);
	for (int round = 0; round < 60; round++) {
		long goal = *writes + 2 * IXSTAT_GAP_CALLS;

		await(*writes > goal);
		must(trace_mute(trace, pid, round % 2));
		/* Its end makes every task check its own state again, in the middle of any call. */
		if (round % 10 == 0)
			close(must(try_trace(.pid = getpid())));
		trace_read(trace);
	}
	*stop = 1;
	finish(pid);
	trace_finish(trace);
	EXPECT_LT(0, emitted(trace));
	EXPECT_LT(0, unseen(trace));
	EXPECT_EQ((long)*writes, emitted(trace) + unseen(trace) + trace->lost_calls);
	EXPECT_EQ((long)*writes, trace->total.writes);
}
