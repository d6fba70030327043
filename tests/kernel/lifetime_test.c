// SPDX-License-Identifier: GPL-2.0-only
/* Birth, exec, renaming and exit: nothing is inherited, lost or counted twice. */
#include <linux/sched.h>

#include "selftest.h"

GUEST_FIXTURE(lifetime, SHARED_LOAD);

TEST_F(lifetime, short_lived_processes)
{
	struct rows rows;
	pid_t pids[500];

	cgroup_enter("job", 0);
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		in_child(pids[i]) {
			rename_self("brief");
			small_writes(100);
		}
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		finish(pids[i]);
	rows = snapshot();
	EXPECT_EQ(500, sum(named(of_kind(rows, PROCESS), "brief"), EXITED));
	EXPECT_IO(named(of_kind(rows, PROCESS), "brief"), SMALL_WRITES(50000));
	EXPECT_IO(named(of_kind(rows, TASK), "brief"), SMALL_WRITES(50000));
	EXPECT_EQ(50000, get(cgroup(rows, "job"), SMALL_WRITES));
	EXPECT_EQ(0, get(process(rows, getpid()), WRITES));
}

TEST_F(lifetime, fatal_signals)
{
	struct rows rows;
	pid_t pids[4];

	for (int i = 0; i < 4; i++) {
		in_child(pids[i]) {
			small_reads(1000);
			halt();
			if (i == 0)
				exit(0);
		}
		await_halt(pids[i]);
	}
	finish(pids[0]);
	finish(pids[1]);
	end_by(pids[2], SIGTERM);
	end_by(pids[3], SIGKILL);
	rows = snapshot();
	for (int i = 0; i < 4; i++) {
		EXPECT_IO(process(rows, pids[i]), SMALL_READS(1000));
		EXPECT_EQ(1, get(process(rows, pids[i]), EXITED));
		EXPECT_EQ(1, get(tasks(rows, pids[i]), EXITED));
	}
	EXPECT_EQ(4000, get(cgroup(rows, ""), READS));
}

TEST_F(lifetime, a_child_inherits_nothing)
{
	pid_t pid;

	small_writes(100);
	pid = run_writer(ROOT, NULL, 7);
	EXPECT_IO(process(snapshot(), pid), SMALL_WRITES(7));
	EXPECT_EQ(100, get(process(snapshot(), getpid()), WRITES));
}

/* It never leaves its CPU for the reader's sake, and makes no further call. */
TEST_F(lifetime, a_running_task_is_up_to_date)
{
	atomic_int *batches = shared(2 * sizeof(*batches)), *asked = batches + 1;
	pid_t pid;

	pin(0);
	in_child(pid)
		for (pin(1);; relax())
			if (*batches < *asked) {
				small_writes(10);
				++*batches;
			}
	while (++*asked <= 5) {
		await(*batches == *asked);
		EXPECT_IO(tasks(snapshot(), pid), SMALL_WRITES(10L * *batches));
	}
}

TEST_F(lifetime, a_pid_is_used_again)
{
	pid_t pid = run_writer(ROOT, NULL, 100), again;
	struct clone_args arguments = {
		.exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1,
	};
	struct rows rows;

	again = must(syscall(SYS_clone3, &arguments, sizeof(arguments)));
	if (!again) {
		small_writes(7);
		kill(getpid(), SIGSTOP);
		_exit(0);
	}
	await_halt(again);
	rows = where(snapshot(), PID, pid);
	EXPECT_IO(where(of_kind(rows, PROCESS), EXITED, 1), SMALL_WRITES(100));
	EXPECT_IO(where(of_kind(rows, PROCESS), EXITED, 0), SMALL_WRITES(7));
	EXPECT_IO(where(of_kind(rows, TASK), EXITED, 1), SMALL_WRITES(100));
	EXPECT_IO(where(of_kind(rows, TASK), EXITED, 0), SMALL_WRITES(7));
}

TEST_F(lifetime, a_script_execs_the_real_program)
{
	struct rows rows;
	pid_t pid;

	guest_install("copier64");
	write_file("wrapper", "#!/bin/sh\nexec ./copier64\n");
	in_child(pid) {
		small_writes(5);
		exec_copier("./wrapper");
	}
	finish(pid);
	rows = snapshot();
	EXPECT_EQ(5 + COPIES, get(process(rows, pid), WRITES));
	EXPECT_STREQ("copier64", only(process(rows, pid))->name);
	EXPECT_STREQ("copier64", only(tasks(rows, pid))->name);
}

/* An exec's new mm may be undumpable for a moment, and only a preemption would see it. */
TEST_F(lifetime, a_preempted_exec_keeps_its_rows)
{
	pid_t competitor, pid;

	guest_install("copier64");
	pin(1);
	in_child(competitor) {
		must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
		for (;;)
			usleep(500);
	}
	become(ALICE);
	for (int i = 0; i < 40; i++) {
		in_child(pid)
			exec_copier("./copier64");
		finish(pid);
	}
	EXPECT_EQ(40, named(of_kind(of_this_test(snapshot()), PROCESS), "copier64").count);
	EXPECT_EQ(1 + 40, of_kind(of_this_test(snapshot()), PROCESS).count);
}

static void *write_and_exec(void *unused __always_unused)
{
	small_writes(30);
	exec_copier("./copier64");
	return NULL;
}

/* The first thread dies, and the one that execs takes over its tid. */
TEST_F(lifetime, an_exec_from_a_thread)
{
	struct rows rows;
	pid_t pid;

	guest_install("copier64");
	in_child(pid) {
		small_writes(5);
		pthread_join(start_thread(write_and_exec, NULL), NULL);
	}
	finish(pid);
	rows = snapshot();
	EXPECT_IO(process(rows, pid), SMALL_READS(COPIES), SMALL_WRITES(35 + COPIES));
	EXPECT_STREQ("copier64", only(process(rows, pid))->name);
	EXPECT_EQ(2, tasks(rows, pid).count);
	EXPECT_EQ(35 + COPIES, sum(tasks(rows, pid), WRITES));
	EXPECT_EQ(30 + COPIES, get(named(tasks(rows, pid), "copier64"), WRITES));
	EXPECT_EQ(pid, get(named(tasks(rows, pid), "copier64"), TID));
}

static void *outlive(void *first)
{
	pthread_join(*(pthread_t *)first, NULL);
	small_writes(30);
	halt();
	_exit(0);
}

TEST_F(lifetime, the_first_thread_exits_first)
{
	static pthread_t first;
	struct rows rows;
	pid_t pid;

	in_child(pid) {
		first = pthread_self();
		start_thread(outlive, &first);
		syscall(SYS_exit, 0);
	}
	await_halt(pid);
	await(get(where(snapshot(), TID, pid), EXITED));
	rows = process(snapshot(), pid);
	EXPECT_EQ(0, get(rows, EXITED));
	EXPECT_IO(rows, SMALL_WRITES(30));
	finish(pid);
	EXPECT_EQ(1, get(process(snapshot(), pid), EXITED));
}

TEST_F(lifetime, the_name_is_the_current_one)
{
	struct rows before = snapshot(), after;

	rename_self("renamed");
	after = snapshot();
	EXPECT_STREQ("renamed", only(tasks(after, getpid()))->name);
	EXPECT_STREQ("renamed", only(process(after, getpid()))->name);
	EXPECT_EQ(get(process(before, getpid()), SERIAL), get(process(after, getpid()), SERIAL));
}

static void *tell_tid_and_sleep(void *tid)
{
	*(atomic_int *)tid = gettid();
	pause();
	return NULL;
}

TEST_F(lifetime, a_sleeping_thread_is_renamed_by_another)
{
	atomic_int tid = 0;

	start_thread(tell_tid_and_sleep, &tid);
	await(tid);
	await_asleep(tid);
	EXPECT_STREQ("lifetime_test", only(where(snapshot(), TID, tid))->name);
	write_file(text("/proc/self/task/%d/comm", tid), "worker");
	EXPECT_STREQ("worker", only(where(snapshot(), TID, tid))->name);
	EXPECT_STREQ("lifetime_test", only(process(snapshot(), getpid()))->name);
}

TEST_F(lifetime, five_thousand_threads_at_once)
{
	pid_t pid = start_crowd("job", 5000, 1);
	struct rows rows = snapshot();

	EXPECT_EQ(5001, tasks(rows, pid).count);
	EXPECT_EQ(5000, where(tasks(rows, pid), WRITES, 1).count);
	EXPECT_EQ(5000, get(process(rows, pid), WRITES));
	EXPECT_EQ(0, meta(rows, UNTRACKED));
}

GUEST_FIXTURE(late_load, NULL);

TEST_F(late_load, a_task_predates_it)
{
	struct rows rows;
	pid_t pid;

	in_child(pid) {
		rename_self("first");
		become(ALICE);
		for (int i = 0; i < 20; i++)
			pin(i % 2);
		small_writes(100);
		halt();
		small_writes(7);
	}
	await_halt(pid);
	module_load("");
	rows = snapshot();
	EXPECT_STREQ("first", only(process(rows, pid))->name);
	EXPECT_EQ(ALICE, get(tasks(rows, pid), UID));
	EXPECT_EQ(0, get(tasks(rows, pid), CSW));
	EXPECT_EQ(1, process(rows, 1).count);

	finish(pid);
	rows = snapshot();
	EXPECT_IO(process(rows, pid), SMALL_WRITES(7));
	EXPECT_EQ(0, get(process(rows, pid), MIGR));
}
