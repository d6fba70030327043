// SPDX-License-Identifier: GPL-2.0-only
/* Switches, moves, wake-ups and interrupts, against the kernel's own counts. */
#include <linux/futex.h>
#include <linux/membarrier.h>

#include "selftest.h"

#define ROUNDS	1000L

/* A task also sends a few on its own account: to its parent, or to start a thread. */
#define STRAY	50L

/* In /proc/interrupts. */
#ifdef __aarch64__
#define CROSS_CALLS	"IPI1:"
#define RESCHEDULES	"IPI0:"
#else
#define CROSS_CALLS	"CAL:"
#define RESCHEDULES	"RES:"
#endif

GUEST_FIXTURE(sched, SHARED_LOAD);

static long sched_statistic(pid_t pid, const char *name)
{
	return read_number(text("/proc/%d/sched", pid), name);
}

static long node_switches(void)
{
	return read_number("/proc/stat", "ctxt");
}

/* Interrupts of one kind that all CPUs have received. */
static long received(const char *label)
{
	char *at = strstr(read_file("/proc/interrupts"), label);
	long total = 0;

	if (!at)
		die("no %s in /proc/interrupts", label);
	at += strlen(label);
	for (int cpu = 0; cpu < GUEST_CPUS; cpu++)
		total += strtol(at, &at, 10);
	return total;
}

static void *sleep_a_lot(void *stay)
{
	sleep_times(ROUNDS);
	if (stay)
		pthread_barrier_wait(stay);
	return NULL;
}

TEST_F(sched, a_process_is_the_sum_of_its_threads)
{
	struct rusage *usage = shared(sizeof(*usage));
	pthread_barrier_t stay;
	pthread_t threads[8];
	struct rows rows;
	pid_t pid;

	in_child(pid) {
		pthread_barrier_init(&stay, NULL, 4);
		for (int i = 0; i < 8; i++)
			threads[i] = start_thread(sleep_a_lot, i % 2 ? &stay : NULL);
		for (int i = 0; i < 8; i++)
			pthread_join(threads[i], NULL);
		must(getrusage(RUSAGE_SELF, usage));
	}
	finish(pid);
	let_the_dead_go();
	rows = snapshot();
	EXPECT_EQ(9, tasks(rows, pid).count);
	EXPECT_EQ(sum(tasks(rows, pid), CSW), get(process(rows, pid), CSW));
	EXPECT_LE(8 * ROUNDS, get(process(rows, pid), CSW));
	/* getrusage() misses what each thread does as it dies. */
	EXPECT_BETWEEN(0, STRAY, get(process(rows, pid), CSW) - usage->ru_nvcsw - usage->ru_nivcsw);
	EXPECT_BETWEEN(0, STRAY, get(process(rows, pid), ICSW) - usage->ru_nivcsw);
}

/* A yield leaves the task runnable without being a preemption. */
TEST_F(sched, switches_match_the_schedulers_count)
{
	struct rows before = snapshot(), after;
	pid_t competitor = start_spinner(1), pid;
	struct rusage usage = {};

	in_child(pid) {
		pin(1);
		sleep_times(50);
		while (usage.ru_nivcsw < 50) {
			sched_yield();
			must(getrusage(RUSAGE_SELF, &usage));
		}
		halt();
	}
	await_halt(pid);
	must(kill(competitor, SIGSTOP));
	await_halt(competitor);
	after = snapshot();

	EXPECT_EQ(sched_statistic(pid, "nr_switches"), get(tasks(after, pid), CSW));
	EXPECT_EQ(sched_statistic(pid, "nr_involuntary_switches"), get(tasks(after, pid), ICSW));
	EXPECT_EQ(sched_statistic(competitor, "nr_involuntary_switches"),
		  get(tasks(after, competitor), ICSW));
	EXPECT_LE(50, get(tasks(after, competitor), ICSW) + get(tasks(after, pid), ICSW));
	EXPECT_LE(sum(cgroup(after, ""), ICSW) - sum(cgroup(before, ""), ICSW),
		  rise_on_cpus(before, after, IXSTAT_A_ICSW));
}

TEST_F(sched, the_idle_task_is_never_involuntary)
{
	long outer = node_switches(), inner;
	struct rows before = snapshot(), after;

	inner = node_switches();
	sleep_times(5000);
	inner = node_switches() - inner;
	after = snapshot();
	outer = node_switches() - outer;

	/* Each CPU may be caught between the scheduler's count and the tracepoint. */
	EXPECT_BETWEEN(inner - GUEST_CPUS, outer + GUEST_CPUS,
		       rise_on_cpus(before, after, IXSTAT_A_CSW));
	EXPECT_GT(500, rise_on_cpus(before, after, IXSTAT_A_ICSW));
	EXPECT_EQ(0, where(after, TID, 0).count);
}

TEST_F(sched, moves_match_the_schedulers_count)
{
	struct rows before = snapshot(), after;
	pid_t pid;

	in_child(pid) {
		/* Every second one is to where the task already is. */
		for (int i = 0; i < 202; i++)
			pin(1 + i / 2 % 2);
		halt();
	}
	await_halt(pid);
	after = snapshot();
	EXPECT_LE(100, get(tasks(after, pid), MIGR));
	EXPECT_EQ(sched_statistic(pid, "se.nr_migrations"), get(tasks(after, pid), MIGR));
	EXPECT_LE(get(tasks(after, pid), MIGR), rise_on_cpus(before, after, IXSTAT_A_MIGR));
}

TEST_F(sched, wakeups_count_for_the_waker)
{
	int *word = shared(sizeof(*word));
	pid_t sleeper, waker;
	struct rows rows;

	in_child(sleeper) {
		pin(1);
		for (;;)
			syscall(SYS_futex, word, FUTEX_WAIT, 0, NULL);
	}
	in_child(waker) {
		pin(2);
		for (long woken = 0; woken < ROUNDS; relax())
			woken += must(syscall(SYS_futex, word, FUTEX_WAKE, 1));
	}
	finish(waker);
	rows = snapshot();
	EXPECT_BETWEEN(ROUNDS, ROUNDS + STRAY, get(tasks(rows, waker), WAKEUPS));
	EXPECT_GT(STRAY, get(tasks(rows, sleeper), WAKEUPS));
}

/* On a CPU that keeps its own timers, as one in nohz_full does not. */
TEST_F(sched, wakeups_from_interrupts_count_for_no_task)
{
	pid_t bystander = start_spinner(3);
	struct rows before = snapshot(), after;

	pin(3);
	sleep_times(500);
	after = snapshot();
	EXPECT_LE(500, get(cpu_row(after, 3), WAKEUPS) - get(cpu_row(before, 3), WAKEUPS));
	EXPECT_GT(STRAY, get(tasks(after, bystander), WAKEUPS));
	EXPECT_GT(STRAY, get(tasks(after, getpid()), WAKEUPS) - get(tasks(before, getpid()), WAKEUPS));
}

struct spinner {
	int cpu;
	atomic_int tid;
	atomic_long laps;
};

static void *spin(void *argument)
{
	struct spinner *spinner = argument;

	pin(spinner->cpu);
	spinner->tid = gettid();
	for (;; relax())
		spinner->laps++;
	return NULL;
}

static struct spinner spinners[] = { { .cpu = 1 }, { .cpu = 2 } };

/* An interrupt goes only to a CPU on which the spinner is running. */
static void await_spinning(struct spinner *spinner)
{
	long laps = spinner->laps;

	while (spinner->laps < laps + 2)
		relax();
}

struct storm {
	long by_sender, by_spinners, by_cpus, received;
};

static struct storm storm(void (*send)(void), int attr, const char *label)
{
	struct rows before, after;
	struct storm seen = {};

	pin(0);
	for (int i = 0; i < 2; i++) {
		start_thread(spin, &spinners[i]);
		await_spinning(&spinners[i]);
	}
	before = snapshot();
	seen.received = received(label);
	for (int round = 0; round < ROUNDS; round++) {
		await_spinning(&spinners[0]);
		await_spinning(&spinners[1]);
		send();
	}
	seen.received = received(label) - seen.received;
	after = snapshot();

	seen.by_cpus = rise_on_cpus(before, after, attr);
	seen.by_sender = rows_sum(where(after, TID, gettid()), attr) -
			 rows_sum(where(before, TID, gettid()), attr);
	for (int i = 0; i < 2; i++)
		seen.by_spinners += row_value(only(where(after, TID, spinners[i].tid)), attr);
	return seen;
}

static void expect_two_a_round(struct __test_metadata *_metadata, struct storm seen)
{
	EXPECT_BETWEEN(2 * ROUNDS - STRAY, 2 * ROUNDS + STRAY, seen.by_sender);
	EXPECT_GT(STRAY, seen.by_spinners);
	/* Two that are sent close together arrive as one. */
	EXPECT_BETWEEN(seen.received - STRAY, seen.received + 2 * STRAY, seen.by_cpus);
}

static void send_barrier(void)
{
	must(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0));
}

TEST_F(sched, cross_calls_by_membarrier)
{
	must(syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0));
	expect_two_a_round(_metadata, storm(send_barrier, IXSTAT_A_XCAL, CROSS_CALLS));
}

static void send_shootdown(void)
{
	static volatile char page[4096] __attribute__((aligned(4096)));

	page[0] = 1;
	must(madvise((void *)page, sizeof(page), MADV_DONTNEED));
}

TEST_F(sched, cross_calls_by_shootdown)
{
	struct storm seen = storm(send_shootdown, IXSTAT_A_XCAL, CROSS_CALLS);

#ifdef __aarch64__
	EXPECT_GT(STRAY, seen.by_sender);	/* the hardware broadcasts them */
#else
	expect_two_a_round(_metadata, seen);
#endif
}

static void ignore(int signal)
{
}

/* A signal for a running thread kicks its CPU with a reschedule interrupt. */
static void send_signals(void)
{
	for (int i = 0; i < 2; i++)
		must(tgkill(getpid(), spinners[i].tid, SIGUSR1));
}

TEST_F(sched, reschedule_interrupts)
{
	/* This task may have loaded the module, and patching code takes cross-calls. */
	long earlier = get(where(snapshot(), TID, gettid()), XCAL);

	signal(SIGUSR1, ignore);
	expect_two_a_round(_metadata, storm(send_signals, IXSTAT_A_RESCHED, RESCHEDULES));
	EXPECT_GT(2 * STRAY, get(where(snapshot(), TID, gettid()), XCAL) - earlier);
}

static void write_on(int cpu, long writes)
{
	pid_t pid;

	in_child(pid) {
		pin(cpu);
		small_writes(writes);
	}
	finish(pid);
}

TEST_F(sched, a_cpu_leaves_and_returns)
{
	struct rows before, away, back;

	module_reload("");
	write_on(2, 100);
	before = snapshot();
	guest_set_online(2, false);
	away = snapshot();
	guest_set_online(2, true);
	write_on(2, 30);
	back = snapshot();

	EXPECT_EQ(1, get(cpu_row(before, 2), ONLINE));
	EXPECT_EQ(0, get(cpu_row(away, 2), ONLINE));
	EXPECT_EQ(1, get(cpu_row(away, 3), ONLINE));
	EXPECT_EQ(1, get(cpu_row(back, 2), ONLINE));
	EXPECT_EQ(100, get(cpu_row(away, 2), WRITES));
	EXPECT_EQ(130, get(cpu_row(back, 2), WRITES));
	EXPECT_TRUE(nothing_fell(before, away) && nothing_fell(away, back));
	EXPECT_TRUE(cgroups_add_up(away) && cgroups_add_up(back));
}

GUEST_FIXTURE(late_load, NULL);

TEST_F(late_load, while_a_cpu_is_away)
{
	long switches = node_switches();
	struct rows rows;

	guest_set_online(2, false);
	module_load("");
	rows = snapshot();
	EXPECT_EQ(0, cpu_row(rows, 2).count);
	EXPECT_EQ(1, cpu_row(rows, 3).count);

	guest_set_online(2, true);
	write_on(2, 30);
	rows = snapshot();
	EXPECT_EQ(1, get(cpu_row(rows, 2), ONLINE));
	EXPECT_EQ(30, get(cpu_row(rows, 2), WRITES));
	EXPECT_BETWEEN(1, node_switches() - switches, get(cpu_row(rows, 2), CSW));
}
