// SPDX-License-Identifier: GPL-2.0-only
/* Sleep on futexes and in file calls, against the clock, and contended kernel locks. */
#include <linux/fs.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "selftest.h"

#define NAP_US	200000

/* The scheduler's clock is calibrated apart from the one that we read. */
#define AT_LEAST(ns)	((ns) / 50 * 49 - NS_PER_SEC / 100)
#define AT_MOST(ns)	((ns) / 50 * 51 + NS_PER_SEC / 100)

static atomic_uint *word;
static int held, wanted;

static void take_futex(void)
{
	word = shared(sizeof(*word));
}

static void wait_for_futex(void)
{
	while (!*word)
		syscall(SYS_futex, word, FUTEX_WAIT, 0, NULL);
}

static void release_futex(void)
{
	*word = 1;
	must(syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX));
}

static void take_file(void)
{
	wanted = must(open("data", O_RDONLY));
	must(flock(data_fd, LOCK_EX));
}

static void wait_for_file(void)
{
	must(flock(wanted, LOCK_SH));
}

static void release_file(void)
{
	must(flock(data_fd, LOCK_UN));
}

static void freeze_disk(void)
{
	mount_ext4("disk");
	held = must(open("disk", O_RDONLY));
	wanted = must(open("disk/file", O_WRONLY));
	must(ioctl(held, FIFREEZE, 0));
}

static void write_to_disk(void)
{
	must(write(wanted, "x", 1));
}

static void thaw_disk(void)
{
	must(ioctl(held, FITHAW, 0));
}

static const struct obstacle {
	void (*raise)(void);
	void (*meet)(void);
	void (*lift)(void);
	long call;
	int time, waiting, other_time;
} futex = {
	take_futex, wait_for_futex, release_futex, SYS_futex,
	IXSTAT_A_LCK_NS, IXSTAT_A_LCK_WAITING, IXSTAT_A_IO_NS,
}, file_lock = {
	take_file, wait_for_file, release_file, SYS_flock,
	IXSTAT_A_IO_NS, IXSTAT_A_IO_WAITING, IXSTAT_A_LCK_NS,
}, frozen_disk = {
	freeze_disk, write_to_disk, thaw_disk, SYS_write,
	IXSTAT_A_IO_NS, IXSTAT_A_IO_WAITING, IXSTAT_A_LCK_NS,
};

/* Its sleep began between two readings of the clock. It halts when that is over. */
struct sleeper {
	pid_t pid;
	long not_before_ns, not_after_ns;
};

static struct sleeper start_sleeper(const struct obstacle *obstacle)
{
	struct sleeper sleeper = { .not_before_ns = now_ns() };

	in_cgroup("job", sleeper.pid) {
		obstacle->meet();
		halt();
	}
	await_call(sleeper.pid, obstacle->call);
	sleeper.not_after_ns = now_ns();
	return sleeper;
}

GUEST_FIXTURE(asleep, NULL) {
	const struct obstacle *obstacle;
};

FIXTURE_VARIANT_ADD(asleep, on_a_futex) { &futex };
FIXTURE_VARIANT_ADD(asleep, on_a_file_lock) { &file_lock };
FIXTURE_VARIANT_ADD(asleep, on_a_frozen_disk) { &frozen_disk };

/* Returns the time asleep, on which the three kinds of row must agree. */
static long expect_asleep(struct __test_metadata *_metadata, const struct obstacle *obstacle,
			  struct sleeper sleeper)
{
	long start_ns = now_ns();
	struct rows rows = snapshot(), task = tasks(rows, sleeper.pid);
	long slept_ns = rows_sum(task, obstacle->time), span_ns = now_ns() - sleeper.not_before_ns;

	EXPECT_BETWEEN(AT_LEAST(start_ns - sleeper.not_after_ns), AT_MOST(span_ns), slept_ns);
	EXPECT_BETWEEN(AT_LEAST(start_ns - sleeper.not_after_ns), AT_MOST(span_ns),
		       meta(rows, TIME_NS) - get(task, WAIT_SINCE_NS));
	EXPECT_EQ(slept_ns, rows_sum(process(rows, sleeper.pid), obstacle->time));
	EXPECT_EQ(slept_ns, rows_sum(cgroup(rows, "job"), obstacle->time));
	EXPECT_EQ(1, rows_sum(task, obstacle->waiting));
	EXPECT_EQ(1, rows_sum(process(rows, sleeper.pid), obstacle->waiting));
	EXPECT_EQ(1, rows_sum(cgroup(rows, "job"), obstacle->waiting));
	EXPECT_EQ(1, get(task, LAT_WAITING) + get(task, LCK_WAITING) + get(task, IO_WAITING));
	EXPECT_EQ(0, rows_sum(task, obstacle->other_time));
	return slept_ns;
}

static void expect_a_whole_sleep(struct __test_metadata *_metadata,
				 const struct obstacle *obstacle, struct sleeper sleeper)
{
	struct client *client = client_open();
	long first_ns, second_ns, time_ns, lifted_ns, over_ns;
	struct rows rows;

	usleep(NAP_US);
	first_ns = expect_asleep(_metadata, obstacle, sleeper);
	time_ns = meta(dump(client), TIME_NS);
	usleep(NAP_US);
	second_ns = expect_asleep(_metadata, obstacle, sleeper);
	EXPECT_LT(first_ns, second_ns);
	rows = dump(client, .since_ns = time_ns);
	EXPECT_EQ(0, where(rows, PID, sleeper.pid).count + cgroup(rows, "job").count);

	lifted_ns = now_ns();
	obstacle->lift();
	await_halt(sleeper.pid);
	over_ns = now_ns();
	usleep(NAP_US);
	rows = dump(client, .since_ns = time_ns);
	EXPECT_BETWEEN(AT_LEAST(lifted_ns - sleeper.not_after_ns),
		       AT_MOST(over_ns - sleeper.not_before_ns),
		       rows_sum(tasks(rows, sleeper.pid), obstacle->time));
	EXPECT_LE(second_ns, rows_sum(tasks(rows, sleeper.pid), obstacle->time));
	EXPECT_EQ(0, rows_sum(rows_where(rows, IXSTAT_A_PID, sleeper.pid), obstacle->waiting));
	EXPECT_EQ(0, rows_sum(cgroup(rows, "job"), obstacle->waiting));
	EXPECT_EQ(1, get(tasks(rows, sleeper.pid), SLP_WAITING));
}

TEST_F(asleep, counts_up_to_each_snapshot)
{
	module_load("");
	variant->obstacle->raise();
	expect_a_whole_sleep(_metadata, variant->obstacle, start_sleeper(variant->obstacle));
}

TEST_F(asleep, since_before_the_load)
{
	struct sleeper sleeper;

	variant->obstacle->raise();
	sleeper = start_sleeper(variant->obstacle);
	usleep(NAP_US);
	sleeper.not_before_ns = now_ns();
	module_load("");
	sleeper.not_after_ns = now_ns();
	expect_a_whole_sleep(_metadata, variant->obstacle, sleeper);
}

GUEST_FIXTURE(waits, SHARED_LOAD);

TEST_F(waits, sleepers_add_up_until_they_are_killed)
{
	struct sleeper sleepers[3];
	struct rows before, after;

	futex.raise();
	for (size_t i = 0; i < ARRAY_SIZE(sleepers); i++)
		sleepers[i] = start_sleeper(&futex);
	before = snapshot();
	EXPECT_EQ(3, get(cgroup(before, "job"), LCK_WAITING));
	cgroup_enter("other", sleepers[0].pid);
	for (size_t i = 0; i < ARRAY_SIZE(sleepers); i++)
		end_by(sleepers[i].pid, SIGKILL);
	let_the_dead_go();
	after = snapshot();
	EXPECT_EQ(0, sum(cgroup(after, "job"), LCK_WAITING));
	EXPECT_EQ(0, sum(cgroup(after, "other"), LCK_WAITING));
	EXPECT_TRUE(nothing_fell(before, after));
}

TEST_F(waits, a_stop_ends_a_wait)
{
	struct rows task;
	pid_t pid;

	futex.raise();
	pid = start_sleeper(&futex).pid;
	must(kill(pid, SIGSTOP));
	await_halt(pid);
	task = tasks(snapshot(), pid);
	EXPECT_EQ(0, get(task, LCK_WAITING));
	EXPECT_EQ(get(task, LCK_NS), get(tasks(snapshot(), pid), LCK_NS));
}

/*
 * The first writer waits for the frozen disk's reader/writer lock, and holds the
 * mutex on the file's position, for which the others wait. Any of them may meet
 * a contended spinlock too, but hardly all of them.
 */
TEST_F(waits, contended_kernel_locks)
{
	struct rows before, after;
	long fewest = INT32_MAX;
	pid_t first, others[8];

	if (!guest_measures(IXSTAT_SMTX))
		SKIP(return, "the contention tracepoints came with Linux 5.19");
	frozen_disk.raise();
	before = snapshot();
	first = start_sleeper(&frozen_disk).pid;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		others[i] = start_sleeper(&frozen_disk).pid;
	after = snapshot();
	frozen_disk.lift();

	EXPECT_LE(1, get(process(after, first), SRW));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		fewest = MIN(fewest, get(process(after, others[i]), SMTX));
	EXPECT_EQ(1, fewest);
	EXPECT_LE(1, rise_on_cpus(before, after, IXSTAT_A_SRW));
	EXPECT_LE(8, rise_on_cpus(before, after, IXSTAT_A_SMTX));
}

/* Only about one in ten is still queued when it is moved. */
#define NAPS	24

static _Atomic pid_t sleeper_tid;

/* Having had more than its share of the CPU, it stays queued for a while when it sleeps. */
static void *spin_and_nap(void *result)
{
	must(setpriority(PRIO_PROCESS, gettid(), 15));	/* so that its share is soon used */
	for (int i = 0; i < NAPS; i++) {
		pin(0);
		spin_for(NS_PER_SEC / 1000);
		*word = 0;
		sleeper_tid = gettid();
		wait_for_futex();
	}
	return result;
}

TEST_F(waits, a_sleeper_that_is_moved_still_sleeps)
{
	cpu_set_t elsewhere = {};
	pid_t pid, tid;

	CPU_SET(1, &elsewhere);
	take_futex();
	in_child(pid) {
		pin(0);
		start_thread(spin_and_nap, NULL);
		for (int i = 0; i < NAPS; i++) {
			while (!(tid = atomic_exchange(&sleeper_tid, 0)))
				relax();
			must(sched_setaffinity(tid, sizeof(elsewhere), &elsewhere));
			await_call(tid, SYS_futex);
			spin_for(NAP_US * 1000L);
			release_futex();
		}
	}
	EXPECT_LE(AT_LEAST(NAPS * NAP_US * 1000L), get(finished(pid), LCK_NS));
}
