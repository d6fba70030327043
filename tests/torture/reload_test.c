// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading in a storm. */
#include "torture.h"

GUEST_FIXTURE(reload, NULL);

static const char *parameters_of(long load)
{
	if (load % 4 == 1)
		return CRAMPED;
	return load % 4 == 3 ? "max_tasks=1" : "";
}

/* The worker patches the kernel, which interrupts each other CPU at least three times. */
static bool a_trace_patches_the_kernel(void)
{
	long xcalls;

	storm_freeze(true);
	xcalls = sum(workers(snapshot()), XCAL);
	must(close(try_trace(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER)));
	xcalls = sum(workers(snapshot()), XCAL) - xcalls;
	storm_freeze(false);
	return xcalls >= 3 * (GUEST_CPUS - 1);
}

/* It goes 30 s after the last trace. */
TEST_F(reload, of_the_entry_hook_alone)
{
	module_load("");
	storm_add_all(churns);
	EXPECT_TRUE(a_trace_patches_the_kernel());
	EXPECT_FALSE(a_trace_patches_the_kernel());
	sleep(40);
	EXPECT_TRUE(a_trace_patches_the_kernel());
	storm_add_all(tracers);
	storm_await(3);
	storm_stop();
	EXPECT_TRUE(storm_adds_up());
}

TEST_F(reload, in_a_storm)
{
	long start_ns = now_ns();

	/* A load is slow under KASAN, and emulated CPUs share one real one. */
	storm_rest = 30;
	storm_add_everything();
	for (long load = 0; load < scaled(200); load++) {
		/* Without the system call hooks there are no sums to check. */
		bool counts_calls = load % 10 != 8;

		module_load(counts_calls ? parameters_of(load) : "syscalls=0");
		storm_await_any(10);
		if (counts_calls)
			ASSERT_TRUE(storm_spot_check(1));
		storm_unload();
		if (load % 10 == 9)
			TH_LOG("%ld loads in %ld s", load + 1, (long)((now_ns() - start_ns) / NS_PER_SEC));
	}
	storm_stop();
}
