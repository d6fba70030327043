// SPDX-License-Identifier: GPL-2.0-only
/* Whatever Bob fills, Alice keeps her rows, and gets new ones. */
#include "selftest.h"

GUEST_FIXTURE(fairness, NULL);

/* What the tables have room for, and what Bob asks of them. */
#define ROOM	120
#define GREED	(ROOM + 30)

static bool has_rows(struct rows rows, pid_t pid, long writes)
{
	rows = where(where(rows, PID, pid), UID, ALICE);
	return has_io(of_kind(rows, TASK), &(struct counts){ SMALL_WRITES(writes) }) &&
	       has_io(of_kind(rows, PROCESS), &(struct counts){ SMALL_WRITES(writes) });
}

static void load_with_little_room(void)
{
	long cap = guest_tasks() + ROOM;

	module_load(text("max_tasks=%ld max_processes=%ld", cap, cap));
}

static pid_t start_bobs_sleepers(bool dumpable)
{
	pid_t pid;

	in_child(pid) {
		become(BOB);
		must(prctl(PR_SET_DUMPABLE, dumpable));
		for (int i = 0; i < GREED; i++) {
			pid_t sleeper;

			in_child(sleeper)
				pause();
		}
		halt();
		small_writes(1);
		halt();
	}
	await_halt(pid);
	return pid;
}

TEST_F(fairness, living_tasks_and_processes)
{
	pid_t earlier, later;
	struct rows rows;

	load_with_little_room();
	earlier = run_writer(ALICE, NULL, 10);
	start_bobs_sleepers(true);
	snapshot();
	later = run_writer(ALICE, NULL, 7);
	rows = snapshot();
	EXPECT_TRUE(has_rows(rows, earlier, 10));
	EXPECT_TRUE(has_rows(rows, later, 7));
	EXPECT_BETWEEN(ROOM / 2, ROOM, where(of_kind(rows, TASK), UID, BOB).count);
	EXPECT_LT(0, meta(rows, UNTRACKED));
}

/* Root maps a range of ids into his namespace, as newuidmap does. */
TEST_F(fairness, subordinate_ids_share_their_owners_quota)
{
	pid_t pid, later;

	load_with_little_room();
	in_child(pid) {
		become(BOB);
		must(unshare(CLONE_NEWUSER));
		halt();
		for (int id = 1; id <= GREED; id++) {
			pid_t sleeper;

			must(setresuid(id, 0, 0));
			in_child(sleeper)
				pause();
		}
		halt();
	}
	await_halt(pid);
	write_file(text("/proc/%d/uid_map", pid), text("0 %d 1\n1 100000 %d", BOB, GREED));
	advance(pid);
	snapshot();
	later = run_writer(ALICE, NULL, 7);
	EXPECT_TRUE(has_rows(snapshot(), later, 7));
	EXPECT_LT(0, meta(snapshot(), UNTRACKED));
}

/* Both his tasks and hers are root's. */
TEST_F(fairness, undumpable_tasks_are_charged_to_their_user)
{
	pid_t pid;

	load_with_little_room();
	start_bobs_sleepers(false);
	snapshot();
	in_child(pid) {
		become(ALICE);
		must(prctl(PR_SET_DUMPABLE, 0));
		small_writes(7);
	}
	finish(pid);
	EXPECT_EQ(7, sum(where(tasks(snapshot(), pid), UID, ROOT), WRITES));
	EXPECT_LT(0, meta(snapshot(), UNTRACKED));
}

TEST_F(fairness, a_task_that_moves_keeps_its_row)
{
	pid_t pid;

	load_with_little_room();
	pid = start_bobs_sleepers(true);
	start_crowd("", 3, 0);
	cgroup_enter("job", pid);
	advance(pid);
	EXPECT_IO(where(where(tasks(snapshot(), pid), UID, BOB), EXITED, 0), SMALL_WRITES(1));
}

/* Root moves him, so that the rows there are his alone. */
static void let_bob_write_in_many_cgroups(void)
{
	pid_t pid;

	in_child(pid) {
		become(BOB);
		for (;; small_writes(1))
			halt();
	}
	await_halt(pid);
	for (int i = 0; i < GREED; i++) {
		cgroup_enter(text("%d", i), pid);
		advance(pid);
	}
}

TEST_F(fairness, cgroups_and_mounts)
{
	struct rows rows;

	module_load(text("max_cgroups=%d max_mounts=%d", ROOM, ROOM));
	run_writer(ALICE, "earlier", 10);
	cgroup_remove("earlier");
	let_bob_write_in_many_cgroups();
	snapshot();
	run_writer(ALICE, "later", 7);
	rows = snapshot();
	EXPECT_IO(where(cgroup(rows, "earlier"), UID, ALICE), SMALL_WRITES(10));
	EXPECT_IO(where(cgroup(rows, "later"), UID, ALICE), SMALL_WRITES(7));
	EXPECT_IO(where(mounts_of(rows, "later"), UID, ALICE), SMALL_WRITES(7));
	EXPECT_EQ(GREED, sum(where(of_kind(rows, CGROUP), UID, BOB), WRITES));
	EXPECT_TRUE(cgroups_add_up(rows));
}
