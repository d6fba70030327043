// SPDX-License-Identifier: GPL-2.0-only
/* The limits that ixstat run finds, in fake cgroup trees, and how it shares out its part. */
#include <ftw.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cmd/run/run.h"
#include "harness.h"
#include "ixstat_trace.h"
#include "lib/intern.h"
#include "lib/util.h"
#include "source/cgroups.h"
#include "source/memory.h"

FIXTURE(tree) {
	char *top;
};

static void write_file(const char *top, const char *name, const char *text)
{
	char *path = must(strdup(intern_printf("%s/%s", top, name)));
	FILE *file;

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = must(fopen(path, "w"));
	fputs(text, file);
	fclose(file);
	free(path);
}

FIXTURE_SETUP(tree)
{
	self->top = must(mkdtemp(strdup(intern_printf("%s/memory.XXXXXX", getenv("TMPDIR") ?: "/tmp"))));
	write_file(self->top, "mountinfo", intern_printf(
		   "30 1 0:26 / %s/v2 rw - cgroup2 cgroup2 rw\n"
		   "31 1 0:27 /box %s/v1 rw - cgroup none rw,cpu,memory\n", self->top, self->top));
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

FIXTURE_TEARDOWN(tree)
{
	nftw(self->top, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	free(self->top);
}

TEST_F(tree, a_quota_is_named_if_it_is_the_tightest_that_has_throttled)
{
	write_file(self->top, "cgroup", "0::/elsewhere\n");
	write_file(self->top, "v2/job/step/task/cpu.max", "max 100000\n");
	EXPECT_EQ(NULL, quota_of_cgroup(self->top, "/job/step/task"));
	write_file(self->top, "v2/job/step/cpu.max", "10000 100000\n");
	write_file(self->top, "v2/job/step/cpu.stat", "nr_periods 9\nnr_throttled 0\n");
	write_file(self->top, "v2/job/cpu.max", "75000 50000\n");
	write_file(self->top, "v2/job/cpu.stat", "nr_periods 9\nnr_throttled 8\n");
	EXPECT_STREQ(intern_printf("1.5 CPUs, in %s/v2/job/cpu.max", self->top),
		     quota_of_cgroup(self->top, "/job/step/task"));

	write_file(self->top, "cgroup", "3:cpu,memory:/box\n");
	write_file(self->top, "v1/job/cpu.cfs_quota_us", "100000\n");
	write_file(self->top, "v1/job/cpu.cfs_period_us", "100000\n");
	write_file(self->top, "v1/cpu.cfs_quota_us", "-1\n");
	EXPECT_STREQ(intern_printf("1 CPU, in %s/v1/job/cpu.cfs_quota_us", self->top),
		     quota_of_cgroup(self->top, "/box/job"));
}

TEST_F(tree, the_tightest_of_all_ancestors_counts)
{
	write_file(self->top, "cgroup", "0::/job/a:b/task\n");
	write_file(self->top, "v2/job/a:b/task/memory.max", "max\n");
	write_file(self->top, "v2/job/other/memory.max", "1\n");
	EXPECT_EQ(UINT64_MAX, memory_cgroup_limit(self->top));
	write_file(self->top, "v2/job/a:b/memory.max", "3000\n");
	EXPECT_EQ(3000, memory_cgroup_limit(self->top));
	write_file(self->top, "v2/job/memory.high", "2000\n");
	EXPECT_EQ(2000, memory_cgroup_limit(self->top));
	/* As in a container, whose own cgroup is the root. */
	write_file(self->top, "v2/memory.max", "1000\n");
	EXPECT_EQ(1000, memory_cgroup_limit(self->top));
}

TEST_F(tree, cgroup_v1_may_be_mounted_from_below_its_root)
{
	write_file(self->top, "cgroup", "5:freezer:/box/other\n4:cpu,memory:/box/job\n0::/\n");
	write_file(self->top, "v1/other/memory.stat", "hierarchical_memory_limit 1\n");
	write_file(self->top, "v1/job/memory.stat", "rss 5\nhierarchical_memory_limit 4096\n");
	EXPECT_EQ(4096, memory_cgroup_limit(self->top));
}

TEST_F(tree, no_cgroups_are_no_limit)
{
	EXPECT_EQ(UINT64_MAX, memory_cgroup_limit(self->top));
}

/* The sanitizers could not run under a real limit. */
int __wrap_getrlimit(int resource, struct rlimit *limit)
{
	limit->rlim_cur = resource == RLIMIT_AS ? BIT(20) : RLIM_INFINITY;
	return 0;
}

TEST(ranks_do_not_share_their_resource_limits)
{
	EXPECT_EQ(BIT(20), memory_limit(4));
	EXPECT_GT(BIT(20), memory_limit(UINT32_MAX));
}

static _Noreturn void kill_command_and_then_reader(void)
{
	struct child child = {};
	struct relay relay;
	int socket;

	relay_open(&relay, false);
	child.pid = fork();
	if (!child.pid)
		raise(SIGKILL);
	socket = supervisor_start(&child, &(struct tracer){ .fd = -1 }, &relay, false);
	while (!supervisor_saw_exit(socket, &child))
		usleep(1000);
	raise(SIGKILL);
	abort();
}

TEST(a_killed_reader_is_reported_though_the_command_was_killed_too)
{
	int messages = memfd_create("stderr", 0), status;
	pid_t pid = fork();
	char text[256] = "";

	if (!pid) {
		dup2(messages, STDERR_FILENO);
		kill_command_and_then_reader();
	}
	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	EXPECT_EQ(SIGKILL, WTERMSIG(status));
	ASSERT_LT(0, pread(messages, text, sizeof(text) - 1, 0));
	EXPECT_NE(NULL, strstr(text, "there is no report"));
}

TEST(a_plan_fits_in_an_eighth)
{
	for (int round = 0; round < 1000; round++) {
		uint64_t limit = (8 << 20) + any_number() % BIT(20 + round % 20);
		uint32_t asked = IXSTAT_TRACE_MIN_BUFFER << any_number() % 12;
		struct memory_plan plan = memory_plan(limit, asked, round % 3);

		ASSERT_GE(limit / 8, 10ULL * plan.buffer_bytes + 4ULL * plan.frame_bytes +
				     3 * plan.history_bytes + plan.row_bytes);
		ASSERT_LE(limit / 64, plan.row_bytes);
		ASSERT_GE(asked, plan.buffer_bytes);
		ASSERT_EQ(1, __builtin_popcount(plan.buffer_bytes));
	}
	EXPECT_EQ(8 << 20, memory_plan(BIT(30), 8 << 20, false).buffer_bytes);
}
