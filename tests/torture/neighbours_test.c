// SPDX-License-Identifier: GPL-2.0-only
/* Others who change the kernel under the module: CPU hotplug, ftrace and perf. */
#include <linux/perf_event.h>

#include "torture.h"

#define TRACING(file)	"/sys/kernel/tracing/" file

GUEST_FIXTURE(neighbours, NULL) {
	bool cramped;
};

ROOMY_AND_CRAMPED(neighbours);

static void start(bool cramped)
{
	module_load(cramped ? CRAMPED : "");
	storm_add_everything();
}

TEST_F(neighbours, cpus_come_and_go)
{
	start(variant->cramped);
	for (long round = 0; round < scaled(6); round++) {
		int cpu = 1 + round % (GUEST_CPUS - 1);

		guest_set_online(cpu, false);
		storm_await(1);
		ASSERT_TRUE(storm_spot_check(round + 1));
		guest_set_online(cpu, true);
	}
	storm_stop();
	EXPECT_TRUE(storm_adds_up());
}

TEST_F(neighbours, cpus_come_and_go_during_loads)
{
	atomic_bool *stop = shared(sizeof(*stop));
	pid_t pid;

	storm_add_all(churns);
	in_child(pid) {
		cgroup_enter(STORM_CGROUP, 0);
		for (int round = 0; !*stop || round % 2; round++)
			guest_set_online(1 + round / 2 % (GUEST_CPUS - 1), round % 2);
	}
	for (long round = 0; round < scaled(3); round++) {
		module_load(variant->cramped ? CRAMPED : "");
		ASSERT_TRUE(storm_spot_check(1));
		module_unload();
	}
	*stop = true;
	finish(pid);
	storm_stop();
}

static const char *const events[] = {
	"raw_syscalls/sys_exit", "sched/sched_switch", "sched/sched_waking",
	"sched/sched_migrate_task", "sched/sched_process_exec", "sched/sched_process_exit",
	"task/task_newtask", "task/task_rename", "cgroup/cgroup_attach_task",
	"ipi/ipi_send_cpu", "ipi/ipi_send_cpumask", "lock/contention_begin", "lock/contention_end",
	"io_uring/io_uring_complete",
};

static void set_ftrace(bool on)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		write_file(text(TRACING("events/%s/enable"), events[i]), on ? "1" : "0");
	write_file(TRACING("current_tracer"), on ? "function" : "nop");
}

static int perf_count(const char *event)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = read_number(text(TRACING("events/%s/id"), event), ""),
	};

	return must(syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0));
}

static long perf_close(int fd)
{
	long count;

	must(read(fd, &count, sizeof(count)));
	close(fd);
	return count;
}

/* Also of the functions that the module hooks, and of its own. */
TEST_F(neighbours, ftrace_and_perf_share_the_hooks)
{
	int counts[ARRAY_SIZE(events)];

	start(variant->cramped);
	write_file(TRACING("set_ftrace_filter"), "terminate_walk generic_shutdown_super ixs_*\n");
	for (long round = 0; round < scaled(2); round++) {
		set_ftrace(true);
		for (size_t i = 0; i < ARRAY_SIZE(events); i++)
			counts[i] = perf_count(events[i]);
		storm_await(2);
		ASSERT_TRUE(storm_spot_check(2 * round + 1));
		EXPECT_LT(0, read_number(TRACING("per_cpu/cpu0/stats"), "entries"));
		set_ftrace(false);
		EXPECT_LT(0, perf_close(counts[0]));
		for (size_t i = 1; i < ARRAY_SIZE(events); i++)
			perf_close(counts[i]);
		ASSERT_TRUE(storm_spot_check(2 * round + 2));
	}
	storm_stop();
	EXPECT_TRUE(storm_adds_up());
}

/* The flag that sends system calls past the tracepoint is shared, so unloading must leave it. */
TEST_F(neighbours, perf_outlasts_the_module)
{
	int fd;

	pin(0);
	module_load(variant->cramped ? CRAMPED : "");
	fd = perf_count(events[0]);
	module_unload();
	small_writes(10000);
	EXPECT_LE(10000, perf_close(fd));
}
