// SPDX-License-Identifier: GPL-2.0-only
/* Large numbers of things: no count is lost, nothing is held up, and memory comes back. */
#include <linux/sched.h>

#include "torture.h"

GUEST_FIXTURE(scale, NULL);

#define FORGETFUL	"keep_process_secs=1 keep_cgroup_secs=1"

#define THREADS		scaled(30000)
#define SHORT_TASKS	scaled(1000000)
#define CGROUPS		scaled(5000)
#define MOUNTS		scaled(200)

static bool is_allowed(long taken, long allowed, const char *when)
{
	fprintf(stderr, "# %s: %ld KiB of %ld allowed\n", when, taken / KIB, allowed / KIB);
	return taken > KIB * KIB && taken <= allowed;
}

static void show_shrunken_slabs(char *before)
{
	char *after = read_file("/proc/slabinfo"), name[64];
	long objects, size, left;

	for (const char *line; (line = strsep(&before, "\n"));) {
		if (sscanf(line, "%63s %*d %ld %ld", name, &objects, &size) != 3)
			continue;
		line = strstr(after, text("\n%s ", name));
		if (!line || sscanf(line, "%*s %*d %ld", &left) != 1)
			left = 0;
		if ((objects - left) * size > 100 * KIB)
			fprintf(stderr, "# %s shrank by %ld KiB\n", name, (objects - left) * size / KIB);
	}
}

/* The load has memory of its own, so the module's is what unloading gives back. */
static bool unloading_frees_what_was_allowed(const char *when)
{
	long rows = listed_rows(), allowed = allowance(), before = settled_memory();
	char *slabs = read_file("/proc/slabinfo");

	module_unload();
	if (is_allowed(before - settled_memory(), allowed, text("%s, %ld rows", when, rows)))
		return true;
	show_shrunken_slabs(slabs);
	return false;
}

static bool memory_comes_back(void)
{
	for (long patience = 100; listed_rows() > 2 * guest_tasks() + 100; patience--)
		if (!patience || sleep(2))
			die("rows do not expire");
	sleep(4);	/* for a calm second, after which the reserve is compacted */
	return unloading_frees_what_was_allowed("afterwards");
}

static struct rows sums(void)
{
	return dump(client_open(), .kinds = KIND_BIT(CPU) | KIND_BIT(CGROUP) | KIND_BIT(MOUNT));
}

static void *write_and_sleep(void *done)
{
	small_writes(1);
	++*(atomic_long *)done;
	pause();
	return NULL;
}

/* It halts when all have written, however long that takes. */
static pid_t start_threads(void)
{
	atomic_long done = 0;
	pid_t pid;

	write_file("/proc/sys/kernel/threads-max", "100000");
	write_file("/proc/sys/kernel/pid_max", "200000");
	in_cgroup("job", pid) {
		for (long i = 0; i < THREADS; i++)
			start_thread(write_and_sleep, &done);
		await(done == THREADS);
		halt();
	}
	await_halt(pid);
	return pid;
}

TEST_F(scale, live_threads)
{
	struct rows rows;
	pid_t pid;

	module_load("");
	pid = start_threads();
	rows = dump(client_open(), .pid = pid);
	EXPECT_EQ(0, meta(rows, UNTRACKED));
	EXPECT_EQ(THREADS, where(tasks(rows, pid), WRITES, 1).count);
	EXPECT_IO(process(rows, pid), SMALL_WRITES(THREADS));
	EXPECT_TRUE(cgroups_add_up(rows));
	EXPECT_TRUE(unloading_frees_what_was_allowed("alive"));

	module_load(FORGETFUL);
	EXPECT_LT(THREADS, listed_rows());
	end_by(pid, SIGKILL);
	EXPECT_TRUE(memory_comes_back());
}

static int write_once(void *unused __always_unused)
{
	return syscall(SYS_pwrite64, data_fd, "x", 1, 0) != 1;
}

/* The cheapest task there is: it shares everything, and its creator waits for it. */
static void run_short_tasks(long count)
{
	const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
			  CLONE_VFORK;

	pin(1);
	while (count--)
		must(clone(write_once, data + DATA_SIZE, flags, NULL));
}

/* Alice's rows stay for longer than the storm can last. */
TEST_F(scale, short_tasks)
{
	pid_t alices, pid;
	struct rows rows;

	module_load("keep_process_secs=86400");
	alices = run_writer(ALICE, NULL, 7);
	in_cgroup("job", pid) {
		become(BOB);
		run_short_tasks(SHORT_TASKS);
	}
	finish(pid);
	rows = dump(client_open(), .pid = alices);
	TH_LOG("%ld untracked, %ld evicted", meta(rows, UNTRACKED), meta(rows, EVICTED));
	EXPECT_IO(where(tasks(rows, alices), UID, ALICE), SMALL_WRITES(7));
	EXPECT_IO(where(process(rows, alices), UID, ALICE), SMALL_WRITES(7));
	EXPECT_IO(where(cgroup(rows, "job"), UID, BOB), SMALL_WRITES(SHORT_TASKS));
	EXPECT_TRUE(cgroups_add_up(rows));
	rows = dump(client_open(), .pid = pid, .kinds = KIND_BIT(PROCESS));
	EXPECT_EQ(SHORT_TASKS, sum(process(rows, pid), WRITES));
	EXPECT_TRUE(unloading_frees_what_was_allowed("all listed that fit"));

	module_load(FORGETFUL);
	run_short_tasks(SHORT_TASKS / 20);
	EXPECT_TRUE(memory_comes_back());
}

/* Its buffer is soon full, and that costs neither memory nor the total. */
TEST_F(scale, short_tasks_in_a_trace_that_is_not_read)
{
	struct trace *trace;
	pid_t pid;

	module_load(FORGETFUL);
	trace = trace_open(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER);
	in_child(pid) {
		trace_join(trace);
		run_short_tasks(SHORT_TASKS / 10);
	}
	finish(pid);
	trace_finish(trace);
	EXPECT_LT(0, trace->lost_calls);
	EXPECT_EQ(0, trace->missed);
	EXPECT_EQ(SHORT_TASKS / 10, trace->total.writes);
	EXPECT_TRUE(memory_comes_back());
}

/* Being born in a cgroup is much quicker than moving there. */
static void write_in_new_cgroups(void)
{
	for (long i = 0; i < CGROUPS; i++) {
		const char *directory = cgroup_directory(text("%ld", i));
		struct clone_args birth = { .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD };
		pid_t pid;

		must(mkdir(directory, 0755));
		birth.cgroup = must(open(directory, O_PATH));
		pid = must(syscall(SYS_clone3, &birth, sizeof(birth)));
		if (!pid)
			_exit(write_once(NULL));
		finish(pid);
		close(birth.cgroup);
	}
}

static void remove_the_cgroups(void)
{
	const char *stat = cgroup_directory("cgroup.stat");

	for (long i = 0; i < CGROUPS; i++)
		cgroup_remove(text("%ld", i));
	await(!read_number(stat, "nr_dying_descendants"));
}

TEST_F(scale, cgroups)
{
	struct rows rows;

	module_load("keep_process_secs=86400 keep_cgroup_secs=86400");
	write_in_new_cgroups();
	remove_the_cgroups();
	rows = sums();
	EXPECT_EQ(CGROUPS, where(where(of_kind(rows, CGROUP), WRITES, 1), EXITED, 1).count);
	EXPECT_EQ(CGROUPS, where(where(of_kind(rows, MOUNT), WRITES, 1), EXITED, 1).count);
	EXPECT_TRUE(cgroups_add_up(rows));
	EXPECT_TRUE(unloading_frees_what_was_allowed("removed, and still listed"));

	module_load(FORGETFUL);
	write_in_new_cgroups();
	remove_the_cgroups();
	EXPECT_TRUE(memory_comes_back());
}

/* Round and round, so that no CPU has a slot left for the next. Mount i gets i + 1 bytes a time. */
static void write_on_new_mounts(long rounds, long *devices)
{
	for (long i = 0; i < MOUNTS; i++) {
		mount_tmpfs(text("%ld", i));
		devices[i] = device_of(text("%ld", i));
	}
	for (long i = 0; i < rounds * MOUNTS; i++) {
		int fd = must(open(text("%ld/file", i % MOUNTS), O_WRONLY));

		must(write(fd, data, 1 + i % MOUNTS));
		close(fd);
	}
}

static void unmount_them(void)
{
	for (long i = 0; i < MOUNTS; i++)
		must(umount(text("%ld", i)));
}

/* A device number is given out again only once its superblock has gone. */
TEST_F(scale, mounts)
{
	long *devices = shared(MOUNTS * sizeof(long)), *again = shared(MOUNTS * sizeof(long));
	struct rows rows;

	module_load("");
	write_on_new_mounts(20, devices);
	unmount_them();
	write_on_new_mounts(0, again);
	EXPECT_EQ(0, memcmp(devices, again, MOUNTS * sizeof(long)));
	rows = sums();
	EXPECT_TRUE(cgroups_add_up(rows));
	rows = where(of_kind(rows, MOUNT), MOUNTED, 0);
	for (long i = 0; i < MOUNTS; i++)
		EXPECT_EQ(20 * (i + 1), get(where(rows, DEV, devices[i]), WRITE_BYTES));
	EXPECT_TRUE(unloading_frees_what_was_allowed("mounted twice"));
	unmount_them();

	module_load(FORGETFUL);
	write_on_new_mounts(1, devices);
	unmount_them();
	EXPECT_TRUE(memory_comes_back());
}

/* Run alone too, in a guest with many. */
TEST_F(scale, cpus)
{
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);
	pid_t *pids = shared(cpus * sizeof(pid_t));
	struct rows rows;

	module_load("");
	for (int cpu = 0; cpu < cpus; cpu++) {
		pid_t pid;

		in_child(pid) {
			pin(cpu);
			small_writes(100 + cpu);
		}
		pids[cpu] = pid;
	}
	for (int cpu = 0; cpu < cpus; cpu++)
		finish(pids[cpu]);
	rows = snapshot();
	for (int cpu = 0; cpu < cpus; cpu++) {
		EXPECT_EQ(100 + cpu, get(cpu_row(rows, cpu), WRITES));
		EXPECT_IO(process(rows, pids[cpu]), SMALL_WRITES(100 + cpu));
	}
	EXPECT_TRUE(cgroups_add_up(rows));
	EXPECT_TRUE(unloading_frees_what_was_allowed(text("%d CPUs", cpus)));
}
