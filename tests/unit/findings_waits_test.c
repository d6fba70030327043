// SPDX-License-Identifier: GPL-2.0-only
/* The findings about waits: stuck calls, file locks and CPU quotas. */
#include "harness.h"
#include "judging.h"

TEST(a_quota_and_a_crowded_cpu_each_get_their_own_part)
{
	EXPECT_JOB("cpu-quota", 1, HAS(USR_NS) = 200 * MS, HAS(LAT_NS) = 800 * MS, HAS(THR_NS) = 790 * MS,
		   HAS(CSW) = 200, HAS(ICSW) = 200);
	EXPECT_EQ(790 * MS, WORST->lost_ns);
	EXPECT_JOB("oversubscribed cpu-quota", 1, HAS(USR_NS) = 200 * MS, HAS(LAT_NS) = 800 * MS,
		   HAS(THR_NS) = 300 * MS, HAS(CSW) = 200, HAS(ICSW) = 200);
	EXPECT_EQ(500 * MS, WORST->lost_ns);
	EXPECT_JOB("", 1, HAS(USR_NS) = 20 * MS, HAS(LAT_NS) = 80 * MS, HAS(THR_NS) = 80 * MS);
}

TEST(a_run_names_its_quota_and_leaves_out_what_its_reader_used_of_it)
{
	for (int shared = 0; shared < 2; shared++) {
		begin_process(200 * MS);
		thread->counts.of[IXSTAT_LAT_NS] = 800 * MS;
		thread->counts.of[IXSTAT_THR_NS] = 800 * MS;
		profile->quota = "0.2 CPUs";
		profile->reader_ns = 200 * MS;
		profile->reader_in_quota = shared;
		EXPECT_RUN("cpu-quota");
		EXPECT_STREQ("0.2 CPUs", WORST->quota);
		EXPECT_EQ(shared ? 300 * MS : 800 * MS, WORST->lost_ns);
	}
}

TEST(locks_are_judged_by_their_time)
{
	put_job(COUNTS(HAS(USR_NS) = 100 * MS, HAS(IO_NS) = 900 * MS, HAS(FLK_NS) = 900 * MS, HAS(LOCKS) = 4), 1);
	put_mount("ext4", COUNTS(HAS(IO_NS) = 900 * MS, HAS(FLK_NS) = 900 * MS, HAS(LOCKS) = 4));
	ASSERT_STREQ("file-locks", judge_ledger());
	EXPECT_EQ(900, WORST->lost_ns / MS);
	EXPECT_STREQ("/ext4", WORST->mount);
	EXPECT_JOB("file-locks", 1, HAS(SYS_NS) = 500 * MS, HAS(LOCKS) = 200000, HAS(SYSCL) = 200000);
	EXPECT_NE(NULL, strstr(WORST->advice, "once for many"));
	EXPECT_JOB("", 1, HAS(SYS_NS) = MS, HAS(IO_NS) = 50 * MS, HAS(FLK_NS) = 50 * MS, HAS(LOCKS) = 40);
}

/* Its one thread has been asleep in a file call for so long, and did nothing in the last second. */
static const char *judge_sleeper(uint64_t asleep_ns, bool on_lock, bool on_mount)
{
	struct row rows[] = { cgroup_row(1, 0, "/a.scope", 0), process_row(1, 7, "cat", 0),
			      process_row(2, 7, "cat", 0) };
	struct counts second = { HAS(IO_NS) = NS_PER_SECOND, HAS(FLK_NS) = on_lock * NS_PER_SECOND };

	ledger_free(&ledger);
	for (int i = 0; i < 10; i++)
		next_snapshot(&ledger);
	rows[2].label.kind = IXSTAT_KIND_TASK;
	rows[2].label.wait_since_ns = ledger.meta.time_ns + NS_PER_SECOND - asleep_ns;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		rows[i].counts.measured = UINT64_MAX;
		rows[i].label.waiting[WAIT_IO_NS] = 1;
		rows[i].label.waiting[WAIT_FLK_NS] = on_lock;
		put_row(&ledger, rows[i]);
	}
	ledger_settle(&ledger);
	ledger_begin(&ledger, &(struct meta){ .time_ns = ledger.meta.time_ns + NS_PER_SECOND,
					      .load_id = ledger.meta.load_id }, 1);
	if (on_mount)
		put_mount("nfs4", second);
	return judge_ledger();
}

TEST(a_short_check_sees_a_call_that_got_stuck_before_it)
{
	ASSERT_STREQ("stuck-call", judge_sleeper(5 * NS_PER_SECOND, false, true));
	EXPECT_EQ(NS_PER_SECOND, WORST->lost_ns);
	EXPECT_EQ(7, WORST->pid);
	EXPECT_STREQ("/nfs4", WORST->mount);
	EXPECT_STREQ("A thread has been in a file call for 5.0s.", WORST->evidence);

	EXPECT_STREQ("", judge_sleeper(1500 * MS, false, true));
	EXPECT_STREQ("", judge_sleeper(5 * NS_PER_SECOND, false, false));
	EXPECT_STREQ("file-locks", judge_sleeper(5 * NS_PER_SECOND, true, true));
	settings = "stuck-call.time=6s";
	EXPECT_STREQ("", judge_sleeper(5 * NS_PER_SECOND, false, true));
}

#define ASLEEP(ns)	.longest_ns = (ns), .slept_ns = (ns)
#define UNFINISHED	.unfinished = true, .result = -EINPROGRESS

TEST(a_trace_names_the_stuck_call_and_its_path)
{
	begin_process(MS);
	HAPPEN(OPEN, .name = PATH("/nfs/f"), ASLEEP(500 * MS), .earlier_ns = 2500 * MS, UNFINISHED);
	EXPECT_RUN("stuck-call");
	EXPECT_EQ(500 * MS, WORST->lost_ns);
	EXPECT_STREQ("/nfs/f", WORST->path);
	EXPECT_STREQ("/nfs", WORST->mount);
	EXPECT_STREQ("A thread has been in open for 3.0s.", WORST->evidence);

	begin_process(MS);
	HAPPEN(OPEN, .name = PATH("/fifo"), .longest_ns = 9000 * MS, UNFINISHED);
	EXPECT_RUN("");

	begin_process(MS);
	HAPPEN(LOCK, .name = opened("/lock", 0, 0), .argument = IXSTAT_LOCK_EXCLUSIVE | IXSTAT_LOCK_BLOCKING,
	       ASLEEP(9000 * MS), UNFINISHED);
	EXPECT_RUN("file-locks");
}

TEST(a_call_that_returned_was_stuck_only_if_it_had_little_to_do)
{
	begin_process(MS);
	HAPPEN(SYNC, .name = opened("/nfs/f", 0, 0), ASLEEP(9000 * MS));
	EXPECT_RUN("");

	/* Its time is in no other finding. */
	begin_process(MS);
	HAPPEN(STAT, .name = PATH("/nfs/f"), .count = 3000);
	HAPPEN(STAT, .name = PATH("/nfs/f"), ASLEEP(9000 * MS));
	EXPECT_RUN("stuck-call metadata-storm");
	EXPECT_EQ(3, ((const struct finding *)findings.items[1])->lost_ns / MS);
}

TEST(a_trace_names_the_holder_of_a_lock)
{
	const uint64_t take = IXSTAT_LOCK_EXCLUSIVE | IXSTAT_LOCK_BLOCKING | IXSTAT_LOCK_FLOCK;

	begin_process(MS);
	HAPPEN(LOCK, .name = opened("/lock", 0, 0), .argument = take);
	begin_process(MS);
	HAPPEN(LOCK, .name = opened("/lock", 0, 0), .argument = take, ASLEEP(300 * MS));
	EXPECT_RUN("file-locks");
	EXPECT_EQ(102, WORST->pid);
	EXPECT_EQ(101, WORST->holder_pid);
	EXPECT_STREQ("/lock", WORST->path);
}
