// SPDX-License-Identifier: GPL-2.0-only
/* Full tables and old rows cost detail, never counts, and memory follows the load. */
#include "selftest.h"

GUEST_FIXTURE(limits, NULL);

TEST_F(limits, the_task_table_is_full)
{
	struct rows before, rows;
	pid_t pid;

	module_load("max_tasks=64");
	before = snapshot();
	pid = start_crowd("job", 500, 10);
	rows = snapshot();
	EXPECT_GE(64, of_kind(rows, TASK).count);
	EXPECT_LE(500 - 64, meta(rows, UNTRACKED) - meta(before, UNTRACKED));
	EXPECT_IO(process(rows, pid), SMALL_WRITES(5000), .other_io = 1);
	EXPECT_IO(cgroup(rows, "job"), SMALL_WRITES(5000), .other_io = 1);
	EXPECT_EQ(5000, only(process(rows, pid))->sizes[WRITE_SIZES][1]);
	EXPECT_EQ(0, get(process(rows, pid), EXITED));

	end_by(pid, SIGKILL);
	rows = snapshot();
	EXPECT_EQ(5000, get(process(rows, pid), WRITES));
	EXPECT_EQ(1, get(process(rows, pid), EXITED));
	EXPECT_TRUE(cgroups_add_up(rows));
}

TEST_F(limits, tasks_without_rows_keep_their_owner)
{
	struct client *client;
	struct rows rows;
	pid_t pid;

	module_load("max_tasks=1");
	client = client_open();
	client_subscribe(client);
	pid = run_writer(ALICE, "job", 100);
	run_writer(BOB, "job", 20);
	rows = snapshot();
	EXPECT_IO(where(process(rows, pid), UID, ALICE), SMALL_WRITES(100));
	EXPECT_IO(where(cgroup(rows, "job"), UID, ALICE), SMALL_WRITES(100));
	EXPECT_IO(where(cgroup(rows, "job"), UID, BOB), SMALL_WRITES(20));
	EXPECT_EQ(100, get(where(process(client_exits(client), pid), UID, ALICE), WRITES));
}

TEST_F(limits, a_task_gets_a_row_once_there_is_room)
{
	pid_t crowd, pid;

	module_load(text("max_tasks=%ld", guest_tasks() + 50));
	crowd = start_crowd("", 100, 0);
	in_child(pid) {
		small_writes(100);
		halt();
		small_writes(7);
	}
	await_halt(pid);
	end_by(crowd, SIGKILL);
	await(tasks(snapshot(), pid).count);
	finish(pid);
	EXPECT_IO(process(snapshot(), pid), SMALL_WRITES(107));
}

TEST_F(limits, the_process_table_is_full)
{
	struct rows before, rows;

	module_load("max_processes=4");
	before = snapshot();
	for (int i = 0; i < 20; i++)
		run_writer(ALICE, NULL, 10);
	rows = snapshot();
	EXPECT_EQ(4, of_kind(rows, PROCESS).count);
	EXPECT_LE(20, meta(rows, OVERFLOWED) - meta(before, OVERFLOWED));
	EXPECT_IO(where(cgroup(rows, ""), UID, ALICE), SMALL_WRITES(200));
	EXPECT_TRUE(cgroups_add_up(rows));
}

/* Root's rows for / and for the test's own cgroup fill it. */
TEST_F(limits, the_cgroup_table_is_full)
{
	struct rows rows;

	module_load("max_cgroups=2");
	run_writer(ALICE, "a", 100);
	run_writer(ALICE, "b", 20);
	run_writer(BOB, "b", 3);
	rows = snapshot();
	EXPECT_EQ(2, of_kind(rows, CGROUP).count - named(rows, "(other)").count);
	EXPECT_IO(remainder_of(rows, ALICE), SMALL_WRITES(120));
	EXPECT_IO(remainder_of(rows, BOB), SMALL_WRITES(3));
	EXPECT_LT(0, meta(rows, OVERFLOWED));
	EXPECT_TRUE(cgroups_add_up(rows));
}

/* Each job takes two rows: root's, until it becomes the user, and the user's. */
TEST_F(limits, a_removed_cgroup_gives_way)
{
	struct rows rows;

	module_load("max_cgroups=4");
	run_writer(ALICE, "old", 100);
	cgroup_remove("old");
	let_the_dead_go();
	EXPECT_EQ(100, sum(cgroup(snapshot(), "old"), WRITES));
	run_writer(BOB, "new", 7);
	rows = snapshot();
	EXPECT_EQ(0, cgroup(rows, "old").count);
	EXPECT_EQ(7, sum(cgroup(rows, "new"), WRITES));
	EXPECT_IO(where(remainder_of(rows, ALICE), EXITED, 1), SMALL_WRITES(100));
	EXPECT_EQ(2, meta(rows, EVICTED));
	EXPECT_TRUE(cgroups_add_up(rows));
}

TEST_F(limits, the_mount_table_is_full)
{
	struct rows rows, mounts;

	module_load("max_mounts=2");
	for (int i = 0; i < 5; i++)
		mount_tmpfs(text("%d", i));
	run_writer(ALICE, "a", 100);
	run_writer(BOB, "b", 3);
	rows = snapshot();
	mounts = of_kind(rows, MOUNT);
	EXPECT_EQ(2, mounts.count - where(mounts, CGROUP, 0).count);
	EXPECT_IO(where(mounts, UID, ALICE), SMALL_WRITES(100));
	EXPECT_IO(where(mounts, UID, BOB), SMALL_WRITES(3));
	EXPECT_LT(0, meta(rows, OVERFLOWED));
	EXPECT_TRUE(cgroups_add_up(rows));
}

TEST_F(limits, exited_processes_expire)
{
	struct rows rows;
	long start_ns;
	pid_t pid;

	module_load("keep_process_secs=2");
	start_ns = now_ns();
	pid = run_writer(ALICE, "job", 100);
	cgroup_remove("job");
	await(!where(snapshot(), PID, pid).count);
	EXPECT_LE(2 * NS_PER_SEC, now_ns() - start_ns);
	rows = snapshot();
	EXPECT_EQ(100, sum(cgroup(rows, "job"), WRITES));
	EXPECT_EQ(1, process(rows, getpid()).count);
	EXPECT_LE(2, meta(rows, EXPIRED));
}

TEST_F(limits, removed_cgroups_expire)
{
	struct rows rows, going;
	long start_ns;
	pid_t pid;

	module_load("keep_cgroup_secs=2");
	pid = run_writer(ALICE, "removed", 100);
	run_writer(ALICE, "empty", 7);
	going = where(snapshot(), CGROUP, cgroup_id("removed"));
	start_ns = now_ns();
	cgroup_remove("removed");
	await(!cgroup(snapshot(), "removed").count);
	EXPECT_LE(2 * NS_PER_SEC, now_ns() - start_ns);
	rows = snapshot();
	EXPECT_IO(where(remainder_of(rows, ALICE), EXITED, 1), SMALL_WRITES(100));
	EXPECT_EQ(7, sum(cgroup(rows, "empty"), WRITES));
	EXPECT_EQ(100, sum(process(rows, pid), WRITES));
	EXPECT_IO(where(where(of_kind(rows, MOUNT), UID, ALICE), EXITED, 1), SMALL_WRITES(100));
	EXPECT_EQ(2 + of_kind(going, MOUNT).count, meta(rows, EXPIRED));
	EXPECT_TRUE(cgroups_add_up(rows));
}

TEST_F(limits, the_steps_of_a_running_job_do_not_expire)
{
	module_load("keep_cgroup_secs=1");
	must(mkdir(cgroup_directory("job_7"), 0755));
	must(mkdir(cgroup_directory("job_7/step_0"), 0755));
	run_writer(ALICE, "job_7/step_0/task_0", 100);
	cgroup_remove("job_7/step_0/task_0");
	cgroup_remove("job_7/step_0");
	/* Each of these takes a whole period to expire. */
	for (int i = 0; i < 3; i++) {
		run_writer(ALICE, "other", 1);
		cgroup_remove("other");
		await(!cgroup(snapshot(), "other").count);
	}
	EXPECT_EQ(100, sum(cgroup(snapshot(), "job_7/step_0/task_0"), WRITES));

	cgroup_remove("job_7");
	await(!cgroup(snapshot(), "job_7/step_0/task_0").count);
	EXPECT_EQ(103, sum(where(remainder_of(snapshot(), ALICE), EXITED, 1), WRITES));
}

/* The rows expire between two dumps, and not in a collection of the reader's. */
TEST_F(limits, expiry_is_a_change_of_the_remainder)
{
	struct client *client;
	long since_ns, inherited = 0;

	module_load("keep_cgroup_secs=1");
	client = client_open();
	run_writer(ALICE, "removed", 100);
	cgroup_remove("removed");
	since_ns = meta(dump(client, .kinds = KIND_BIT(META)), TIME_NS);
	for (int i = 0; i < 10 * PATIENCE_SECS && !inherited; i++) {
		struct rows rows = dump(client, .kinds = KIND_BIT(CGROUP), .since_ns = since_ns);

		inherited = sum(where(remainder_of(rows, ALICE), EXITED, 1), WRITES);
		since_ns = meta(rows, TIME_NS);
		usleep(100000);
	}
	EXPECT_EQ(100, inherited);
}

/* Else the counts would move to a row that this reader is not going to see. */
TEST_F(limits, expiry_waits_a_while_for_a_paused_reader)
{
	struct client *client;
	struct nl_msg *request;
	long start_ns;

	module_load("keep_cgroup_secs=1");
	for (int i = 0; i < 30; i++)
		run_writer(ALICE, text("%d", i), 1);
	client = client_open();
	request = client_request(client, IXSTAT_CMD_ROW_GET);
	must(nla_put_u32(request, IXSTAT_A_KINDS, KIND_BIT(CGROUP)));
	start_ns = now_ns();
	client_send(client, request);
	cgroup_remove("29");
	await(!cgroup(snapshot(), "29").count);
	EXPECT_LE(10 * NS_PER_SEC, now_ns() - start_ns);
	EXPECT_EQ(0, client_answer(client));
}

/* No more than two of Bob's processes are ever alive, so his own rows are room enough. */
TEST_F(limits, a_fork_storm_evicts_only_its_own_rows)
{
	long cap = guest_tasks() + 60;
	struct rows rows;
	pid_t pid;

	module_load(text("max_tasks=%ld max_processes=%ld", cap, cap));
	for (int i = 0; i < 5; i++)
		run_writer(ALICE, NULL, 10);
	let_the_dead_go();
	EXPECT_EQ(5, where(of_kind(snapshot(), PROCESS), UID, ALICE).count);

	in_child(pid) {
		become(BOB);
		for (int i = 0; i < 400; i++) {
			pid_t child;

			in_child(child)
				small_writes(1);
			finish(child);
		}
	}
	finish(pid);
	rows = snapshot();
	EXPECT_EQ(5, where(of_kind(rows, TASK), UID, ALICE).count);
	EXPECT_EQ(5, where(of_kind(rows, PROCESS), UID, ALICE).count);
	EXPECT_GE(cap, of_kind(rows, PROCESS).count);
	EXPECT_LT(0, meta(rows, EVICTED));
	EXPECT_IO(where(cgroup(rows, ""), UID, BOB), SMALL_WRITES(400));
}

/* The threads come first, so that their own memory is in the baseline. */
TEST_F(limits, memory_follows_the_load)
{
	long baseline, taken;

	start_crowd("", 3000, 0);
	baseline = settled_memory();
	module_load("");
	EXPECT_LT(3000, of_kind(snapshot(), TASK).count);
	taken = settled_memory() - baseline;
	TH_LOG("%ld KiB of %ld allowed", taken / KIB, allowance() / KIB);
	EXPECT_BETWEEN(3000 * KIB, allowance(), taken);
}

static void *do_nothing(void *unused __always_unused)
{
	return NULL;
}

/* Each thread ends before the next begins, so that all it leaves is its row. */
TEST_F(limits, memory_comes_back)
{
	long baseline = settled_memory();

	module_load("keep_process_secs=1");
	for (int i = 0; i < 4000; i++)
		pthread_join(start_thread(do_nothing, NULL), NULL);
	await(tasks(snapshot(), getpid()).count == 1);
	await(kernel_memory() - baseline <= allowance());
	module_unload();
	await(kernel_memory() - baseline < KIB * KIB);
}
