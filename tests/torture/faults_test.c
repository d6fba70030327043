// SPDX-License-Identifier: GPL-2.0-only
/* Allocations that fail, because the test module fail_alloc makes them. */
#include "torture.h"

#define FAIL_ALLOC(name)	"/sys/module/fail_alloc/parameters/" name

FIXTURE(faults) {};

FIXTURE_SETUP(faults)
{
	guest_begin_test(NULL);
	must(syscall(SYS_finit_module, guest_open_built("modules-kasan/fail_alloc.ko"), "", 0));
}

FIXTURE_TEARDOWN_PARENT(faults)
{
	syscall(SYS_delete_module, "fail_alloc", 0);
	guest_restore();
}

static long failures(void)
{
	return read_number(FAIL_ALLOC("failures"), "");
}

/* Each load fails at every place where none before it did, until there are no more. */
TEST_F(faults, each_allocation_of_a_load)
{
	long loads = 0, refused = 0, before;

	/* A load that fails late has had its netlink family in use. */
	storm_rest = 30;
	storm_add_all(readers);
	do {
		int err;

		before = failures();
		write_file(FAIL_ALLOC("loader"), text("%d", getpid()));
		write_file(FAIL_ALLOC("new_places"), "1000");
		err = module_try_load("");
		write_file(FAIL_ALLOC("new_places"), "0");
		if (err) {
			ASSERT_LT(before, failures());
			ASSERT_EQ(-1, access(DEVICE, F_OK));
			refused++;
		} else {
			ASSERT_TRUE(storm_spot_check(1));
			storm_unload();
		}
		loads++;
	} while (failures() > before && loads < scaled(1000));
	storm_stop();
	TH_LOG("%ld allocations failed, and %ld loads with them", failures(), refused);
	EXPECT_LT(0, refused);
}

static void endure(struct __test_metadata *_metadata, const char *parameters)
{
	static const char *const periods[] = { "0", "7", "2", "1" };

	module_load(parameters);
	write_file(FAIL_ALLOC("new_places"), "1000");
	storm_add_everything();
	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		long before = failures();

		write_file(FAIL_ALLOC("period"), periods[i]);
		storm_await(scaled(4));
		EXPECT_LT(before, failures());
	}
	storm_stop();
	TH_LOG("%ld allocations failed, in %ld places", failures(),
	       1000 - read_number(FAIL_ALLOC("new_places"), ""));
	write_file(FAIL_ALLOC("new_places"), "0");
	write_file(FAIL_ALLOC("period"), "0");
	EXPECT_TRUE(storm_adds_up());
}

/* First each place once, then ever more often, and in the end every time. */
TEST_F(faults, later)
{
	endure(_metadata, "");
}

TEST_F(faults, later_and_cramped)
{
	endure(_metadata, CRAMPED);
}

static void *write_and_exit(void *unused __always_unused)
{
	storm_writes(1);
	return NULL;
}

static void many_threads(long round __always_unused)
{
	for (int i = 0; i < 100; i++)
		pthread_join(start_thread(write_and_exit, NULL), NULL);
}

/* More tasks than the reserve has blocks, and not one row to be had. */
static void run_dry(void)
{
	module_load("");
	write_file(FAIL_ALLOC("period"), "1");
	storm_add(many_threads);
	storm_await(25);
	storm_stop();
}

TEST_F(faults, the_reserve_runs_dry_and_recovers)
{
	pid_t pid;

	run_dry();
	write_file(FAIL_ALLOC("period"), "0");
	EXPECT_TRUE(storm_adds_up());
	EXPECT_LT(0, meta(dump(client_open(), .kinds = KIND_BIT(META)), UNTRACKED));
	pid = start_crowd("job", 1, 1);
	await(tasks(dump(client_open(), .pid = pid), pid).count == 2);
}

/* Each change of owner takes a block. Alice's task is hers from birth, and needs none of root's. */
TEST_F(faults, one_user_cannot_drain_the_reserve_for_another)
{
	pid_t *child = shared(sizeof(*child)), alices, bobs;

	module_load("");
	in_child(alices) {
		pid_t pid;

		become(ALICE);
		halt();
		in_child(pid)
			small_writes(7);
		*child = pid;
		finish(pid);
	}
	await_halt(alices);
	write_file(FAIL_ALLOC("period"), "1");
	in_child(bobs) {
		become(BOB);
		for (int i = 0; i < 3000; i++)
			must(prctl(PR_SET_DUMPABLE, i % 2));
	}
	finish(bobs);
	finish(alices);
	write_file(FAIL_ALLOC("period"), "0");
	EXPECT_IO(tasks(dump(client_open(), .pid = *child), *child), SMALL_WRITES(7));
}

TEST_F(faults, unloading_without_memory)
{
	run_dry();
	EXPECT_EQ(0, module_try_unload());
}
