// SPDX-License-Identifier: GPL-2.0-only
/* Reading, loading and unloading while tasks are born, change and die. */
#include "selftest.h"

GUEST_FIXTURE(stress, NULL);

static struct storm {
	atomic_bool stop;
	atomic_long writes;
} *storm;

static void *write_some(void *unused __always_unused)
{
	small_writes(10);
	storm->writes += 10;
	return NULL;
}

static void churn_io(int round __always_unused)
{
	write_some(NULL);
	small_reads(10);
	usleep(100);
}

static void churn_threads(int round __always_unused)
{
	pthread_join(start_thread(write_some, NULL), NULL);
}

static void churn_jobs(int round)
{
	run_writer(ALICE + round % 3, "job", 10);
	storm->writes += 10;
	cgroup_remove("job");
}

static void churn_identity(int round)
{
	if (!round)
		become(BOB);
	must(prctl(PR_SET_DUMPABLE, round % 2));
	rename_self(round % 3 ? "tick" : "tock");
	pin(round % GUEST_CPUS);
	churn_io(round);
}

static void (*const churns[])(int round) = { churn_io, churn_threads, churn_jobs, churn_identity };
static pid_t churners[ARRAY_SIZE(churns)];

static void start_storm(void)
{
	storm = shared(sizeof(*storm));
	for (size_t i = 0; i < ARRAY_SIZE(churns); i++)
		in_child(churners[i])
			for (int round = 0; !storm->stop; round++) {
				churns[i](round);
				relax();
			}
}

static void let_it_rage(void)
{
	long writes = storm->writes;

	await(storm->writes >= writes + 300);
}

static void stop_storm(void)
{
	storm->stop = true;
	for (size_t i = 0; i < ARRAY_SIZE(churns); i++)
		finish(churners[i]);
	let_the_dead_go();
}

static void read_through_a_storm(struct __test_metadata *_metadata, const char *parameters)
{
	struct rows before, after;
	struct client *client;

	module_load(parameters);
	client = client_open();
	before = snapshot();
	start_storm();
	for (int i = 0; i < 12; i++) {
		let_it_rage();
		after = i % 2 ? snapshot() : dump(client);
		ASSERT_TRUE(nothing_fell(before, after));
		rows_free(before);
		before = after;
	}
	stop_storm();
	after = snapshot();
	EXPECT_EQ((long)storm->writes, sum(of_kind(after, CGROUP), WRITES));
	EXPECT_TRUE(cgroups_add_up(after));
}

TEST_F(stress, no_count_falls_or_is_lost)
{
	read_through_a_storm(_metadata, "");
}

TEST_F(stress, nor_with_tables_that_keep_filling)
{
	long cap = guest_tasks() + 4;

	read_through_a_storm(_metadata, text("max_tasks=%ld max_processes=%ld max_cgroups=6 %s",
					     cap, cap, "keep_process_secs=1 keep_cgroup_secs=1"));
}

static struct timed_rows snapshot_with_storm_stopped(void)
{
	struct timed_rows timed;

	for (size_t i = 0; i < ARRAY_SIZE(churns); i++)
		must(kill(churners[i], SIGSTOP));
	for (size_t i = 0; i < ARRAY_SIZE(churns); i++)
		await_halt(churners[i]);
	timed = timed_snapshot();
	for (size_t i = 0; i < ARRAY_SIZE(churns); i++)
		resume(churners[i]);
	return timed;
}

TEST_F(stress, the_states_of_every_thread_add_up)
{
	struct timed_rows before;

	start_storm();
	module_load("");
	before = snapshot_with_storm_stopped();
	for (int i = 0; i < 4; i++) {
		let_it_rage();
		rows_free(snapshot());
	}
	EXPECT_TRUE(states_add_up(before, snapshot_with_storm_stopped(), 20));
	stop_storm();
}

/*
 * The guest's runner fails on any kernel warning. Patching code waits for every
 * CPU many times over, which is slow when busy emulated CPUs take turns, so the
 * long run is in tests/torture.
 */
TEST_F_TIMEOUT(stress, loading_and_unloading, 10 * PATIENCE_SECS)
{
	start_storm();
	for (int i = 0; i < 2; i++) {
		struct client *subscriber;

		module_load(i % 2 ? "max_tasks=8" : "");
		subscriber = client_open();
		client_subscribe(subscriber);
		let_it_rage();
		EXPECT_LT(0, sum(of_kind(snapshot(), CGROUP), WRITES));
		ASSERT_EQ(0, module_try_unload());
		client_close(subscriber);
	}
	stop_storm();
}

/* Each change takes a record from the reserve. Boot with threadirqs to make refills late. */
TEST_F(stress, a_user_keeps_changing_owner)
{
	struct rows rows;
	pid_t pid;

	module_load("");
	in_cgroup("job", pid) {
		int device = must(open(DEVICE, O_RDONLY));

		become(ALICE);
		for (int round = 0; round < 10; round++) {
			for (int i = 0; i < 900; i++) {
				must(prctl(PR_SET_DUMPABLE, 0));
				must(prctl(PR_SET_DUMPABLE, 1));
			}
			small_writes(1);
			must(pread(device, data, 8, 0));
		}
	}
	finish(pid);
	rows = dump(client_open(), .kinds = KIND_BIT(CPU) | KIND_BIT(CGROUP) | KIND_BIT(MOUNT));
	EXPECT_EQ(10, sum(where(of_kind(rows, CGROUP), UID, ALICE), WRITES));
	EXPECT_TRUE(cgroups_add_up(rows));
}

/* The reader is likely to lose its CPU while it holds the tables. */
TEST_F(stress, a_starved_reader_costs_no_rows)
{
	atomic_long *reads = shared(sizeof(*reads));
	pid_t reader, spinner, crowd;
	struct rows rows;

	module_load("");
	in_child(reader) {
		int device = must(open(DEVICE, O_RDONLY));

		become(ALICE);
		pin(1);
		must(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}));
		for (;; ++*reads)
			must(pread(device, data, 8, 0));
	}
	await(*reads);
	spinner = start_spinner(1);
	crowd = start_crowd("job", 5000, 1);
	end_by(spinner, SIGKILL);
	end_by(reader, SIGKILL);
	rows = dump(client_open(), .pid = crowd);
	EXPECT_EQ(0, meta(rows, UNTRACKED));
	EXPECT_EQ(5000, where(tasks(rows, crowd), WRITES, 1).count);
}
