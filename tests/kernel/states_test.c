// SPDX-License-Identifier: GPL-2.0-only
/* Each way to sleep has its state and its file system, and a thread's states add up to its life. */
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/userfaultfd.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "selftest.h"

#define MS		(NS_PER_SEC / 1000)
#define NAP_US		30000
#define PAGE		4096

static int ends[2], on_disk;
static volatile char *mapped;

static void make_pipe(void)
{
	must(pipe(ends));
}

static void make_sockets(void)
{
	must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
}

static void make_fifo(void)
{
	must(mkfifo("fifo", 0600));
}

static void make_disk(void)
{
	mount_ext4("disk");
	on_disk = must(open("disk/file", O_RDWR));
	must(write(on_disk, data, PAGE));
}

static void lock_disk(void)
{
	int fd;

	make_disk();
	fd = must(open("disk/file", O_RDWR));
	must(flock(fd, LOCK_EX));
	must(lockf(fd, F_LOCK, 0));
}

static void freeze_disk(void)
{
	make_disk();
	mapped = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, on_disk, 0);
	must(ioctl(on_disk, FIFREEZE, 0));
}

static void read_end(void)
{
	must(read(ends[0], data, 1));
}

static void receive(void)
{
	must(recv(ends[0], data, 1, 0));
}

static void poll_end(void)
{
	poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1, -1);
}

static void epoll_nothing(void)
{
	epoll_wait(must(epoll_create1(0)), &(struct epoll_event){}, 1, -1);
}

static void splice_to_file(void)
{
	must(splice(ends[0], NULL, data_fd, NULL, 1, 0));
}

static void open_fifo(void)
{
	must(open("fifo", O_RDONLY));
}

static void wait_for_child(void)
{
	pid_t pid;

	in_child(pid)
		pause();
	wait(NULL);
}

static void use_timer(void)
{
	sleep(3 * PATIENCE_SECS);
}

static void select_nothing(void)
{
	select(0, NULL, NULL, NULL, NULL);
}

static void wait_on_futex(void)
{
	syscall(SYS_futex, &(int){ 0 }, FUTEX_WAIT, 0, NULL);
}

static void close_lingering_socket(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int server = must(socket(AF_INET, SOCK_STREAM, 0)), client;

	must(bind(server, (void *)&address, sizeof(address)));
	must(getsockname(server, (void *)&address, &(socklen_t){ sizeof(address) }));
	must(listen(server, 1));
	close(must(open("data", O_RDONLY)));	/* the socket gets its number */
	client = must(socket(AF_INET, SOCK_STREAM, 0));
	must(connect(client, (void *)&address, sizeof(address)));
	must(setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 3 * PATIENCE_SECS },
			sizeof(struct linger)));
	while (send(client, data, DATA_SIZE, MSG_DONTWAIT) > 0)
		;
	close(client);
}

static void sleep_on_signal(int signal __always_unused)
{
	pause();
}

static void fault_past_the_end(void)
{
	signal(SIGBUS, sleep_on_signal);
	*(volatile char *)mmap(NULL, PAGE, PROT_READ, MAP_SHARED, data_fd, DATA_SIZE);
}

static void take_flock(void)
{
	must(flock(on_disk, LOCK_EX));
}

static void take_lockf(void)
{
	must(lockf(on_disk, F_LOCK, 0));
}

static void write_file_on_disk(void)
{
	must(write(on_disk, data, 1));
}

static void create_on_disk(void)
{
	must(creat("disk/new", 0600));
}

static void mkdir_on_disk(void)
{
	must(mkdir("disk/new", 0700));
}

static void write_mapped(void)
{
	*mapped = 1;
}

static void touch_missing_page(void)
{
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = {
		.range = { (uintptr_t)page, PAGE },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	int fd = must(syscall(SYS_userfaultfd, 0));

	must(ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	must(ioctl(fd, UFFDIO_REGISTER, &range));
	*(volatile char *)page = 1;
}

static const struct state {
	int time, waiting;
} states[] = {
#define STATE(id)	{ IXSTAT_A_##id##_NS, IXSTAT_A_##id##_WAITING }
	STATE(LCK), STATE(IO), STATE(FLT), STATE(IPC), STATE(SLP), STATE(FLK),
};

enum { LCK = 1, IO = 2, FLT = 4, IPC = 8, SLP = 16, FLK = 32, ON_DISK = 64 };

GUEST_FIXTURE(sleep, SHARED_LOAD) {
	void (*prepare)(void);
	void (*block)(void);
	int expected;
};

FIXTURE_VARIANT_ADD(sleep, on_a_pipe) { make_pipe, read_end, IPC };
FIXTURE_VARIANT_ADD(sleep, on_a_socket) { make_sockets, receive, IPC };
FIXTURE_VARIANT_ADD(sleep, in_poll) { make_pipe, poll_end, IPC };
FIXTURE_VARIANT_ADD(sleep, in_epoll) { NULL, epoll_nothing, IPC };
FIXTURE_VARIANT_ADD(sleep, in_a_copy_from_a_pipe) { make_pipe, splice_to_file, IPC };
FIXTURE_VARIANT_ADD(sleep, in_the_open_of_a_fifo) { make_fifo, open_fifo, IPC };
FIXTURE_VARIANT_ADD(sleep, for_a_child) { NULL, wait_for_child, IPC };
FIXTURE_VARIANT_ADD(sleep, on_a_timer) { NULL, use_timer, SLP };
FIXTURE_VARIANT_ADD(sleep, in_a_select_of_nothing) { NULL, select_nothing, SLP };
FIXTURE_VARIANT_ADD(sleep, stopped) { NULL, halt, SLP };
FIXTURE_VARIANT_ADD(sleep, in_the_close_of_a_socket) { NULL, close_lingering_socket, SLP };
FIXTURE_VARIANT_ADD(sleep, after_a_fault_that_failed) { NULL, fault_past_the_end, SLP };
FIXTURE_VARIANT_ADD(sleep, on_a_futex) { NULL, wait_on_futex, LCK };
FIXTURE_VARIANT_ADD(sleep, in_flock) { lock_disk, take_flock, IO | FLK | ON_DISK };
FIXTURE_VARIANT_ADD(sleep, in_lockf) { lock_disk, take_lockf, IO | FLK | ON_DISK };
FIXTURE_VARIANT_ADD(sleep, in_a_write) { freeze_disk, write_file_on_disk, IO | ON_DISK };
FIXTURE_VARIANT_ADD(sleep, in_an_open) { freeze_disk, create_on_disk, IO | ON_DISK };
FIXTURE_VARIANT_ADD(sleep, in_mkdir) { freeze_disk, mkdir_on_disk, IO | ON_DISK };
FIXTURE_VARIANT_ADD(sleep, in_a_fault_on_a_file) { freeze_disk, write_mapped, FLT | ON_DISK };
FIXTURE_VARIANT_ADD(sleep, in_a_fault_on_memory) { NULL, touch_missing_page, FLT };

/* Takes two snapshots. Returns whether it was in one sleep all along, and not still on its way there. */
static bool caught_asleep(pid_t pid, int expected, struct timed_rows *before, struct timed_rows *after)
{
	*before = timed_snapshot();
	if (!rows_sum(tasks(before->rows, pid), states[__builtin_ctz(expected)].waiting))
		return false;
	usleep(NAP_US);
	*after = timed_snapshot();
	return get(tasks(before->rows, pid), WAIT_SINCE_NS) == get(tasks(after->rows, pid), WAIT_SINCE_NS);
}

static long sleeps_in(struct rows mount)
{
	long sleeps = 0;

	for (int bin = 0; bin < IXSTAT_SLEEP_BINS; bin++)
		sleeps += only(mount)->sizes[SLEEPS_US][bin];
	return sleeps;
}

static struct rows jobs_disk(struct rows rows)
{
	return mount_at(mounts_of(rows, "job"), "disk");
}

TEST_F(sleep, is_in_its_state_while_it_lasts)
{
	struct timed_rows before = {}, after = {};
	struct rows rows;
	pid_t pid;

	if (variant->prepare)
		variant->prepare();
	in_cgroup("job", pid) {
		variant->block();
		pause();
	}
	await(caught_asleep(pid, variant->expected, &before, &after));
	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		int time = states[i].time;
		long rise = rows_sum(tasks(after.rows, pid), time) - rows_sum(tasks(before.rows, pid), time);
		bool in_it = variant->expected & 1 << i;

		EXPECT_EQ(in_it, rows_sum(tasks(after.rows, pid), states[i].waiting));
		EXPECT_TRUE(in_it ? is_time_between(rise, before.taken, after.taken) : !rise);
		if ((variant->expected & ON_DISK) && (1 << i & (IO | FLT | FLK)))
			EXPECT_EQ(rise, rows_sum(jobs_disk(after.rows), time) -
					rows_sum(jobs_disk(before.rows), time));
	}
	if (!(variant->expected & ON_DISK)) {
		EXPECT_EQ(0, get(tasks(after.rows, pid), WAITS));
		return;
	}
	EXPECT_EQ(!!(variant->expected & IO), get(jobs_disk(after.rows), WAITS));

	/* The rest of the sleep is added once, and then it is in the histogram. */
	ioctl(on_disk, FITHAW, 0);
	end_by(pid, SIGKILL);
	let_the_dead_go();
	rows = snapshot();
	EXPECT_LT(0, get(jobs_disk(rows), IO_NS) + get(jobs_disk(rows), FLT_NS));
	EXPECT_EQ(get(cgroup(rows, "job"), FLK_NS), get(jobs_disk(rows), FLK_NS));
	EXPECT_GE(get(cgroup(rows, "job"), IO_NS), get(jobs_disk(rows), IO_NS));
	EXPECT_GE(get(cgroup(rows, "job"), FLT_NS), get(jobs_disk(rows), FLT_NS));
	if (variant->expected & FLK) {
		EXPECT_EQ(0, sleeps_in(jobs_disk(rows)));
	} else {
		long longest_us = (get(jobs_disk(rows), IO_NS) + get(jobs_disk(rows), FLT_NS)) / 1000;
		int bin = IXSTAT_SLEEP_BINS - 1;

		while (bin && !only(jobs_disk(rows))->sizes[SLEEPS_US][bin])
			bin--;
		EXPECT_BETWEEN(NAP_US / 2, longest_us, 1L << bin >> 1);
	}
}

GUEST_FIXTURE(restarted, SHARED_LOAD);

TEST_F(restarted, a_wait_keeps_its_state)
{
	pid_t pid;

	in_child(pid)
		syscall(SYS_futex, &(int){ 0 }, FUTEX_WAIT, 0, &(struct timespec){ .tv_sec = 3 * PATIENCE_SECS });
	await_call(pid, SYS_futex);
	must(kill(pid, SIGSTOP));
	await_halt(pid);
	resume(pid);
	await_call(pid, SYS_restart_syscall);
	EXPECT_EQ(1, get(tasks(snapshot(), pid), LCK_WAITING));
}

GUEST_FIXTURE(life, SHARED_LOAD) {
	void (*live)(void);
};

static void play_ping_pong(void)
{
	int back[2];
	pid_t pid;

	make_pipe();
	must(pipe(back));
	in_child(pid)
		while (read(ends[0], data, 1) == 1)
			must(write(back[1], data, 1));
	for (long end_ns = now_ns() + 300 * MS; now_ns() < end_ns;) {
		must(write(ends[1], data, 1));
		must(read(back[0], data, 1));
	}
}

static void share_cpus_and_move(void)
{
	pid_t spinner = start_spinner(1);

	for (int i = 0; i < 20; i++) {
		pin(i % 2);
		spin_for(5 * MS);
		usleep(i);
		cgroup_enter(i % 3 ? "here" : "there", 0);
	}
	end_by(spinner, SIGKILL);
}

FIXTURE_VARIANT_ADD(life, of_short_sleeps) { play_ping_pong };
FIXTURE_VARIANT_ADD(life, of_moves) { share_cpus_and_move };

TEST_F(life, is_the_sum_of_the_states)
{
	struct moment born = { .not_before_ns = scheduler_ns() };
	struct timed_rows now;
	pid_t pid;

	in_child(pid) {
		halt();
		variant->live();
		halt();
	}
	born.not_after_ns = scheduler_ns();
	await_halt(pid);
	advance(pid);
	now = timed_snapshot();
	EXPECT_TRUE(is_time_between(time_of(tasks(now.rows, pid)), born, now.taken));
}

GUEST_FIXTURE(quota, SHARED_LOAD) {
	const char *limit, *runs_in;
};

FIXTURE_VARIANT_ADD(quota, of_its_own_cgroup) { "10000 100000", "job" };
FIXTURE_VARIANT_ADD(quota, of_one_above) { "10000 100000", "job/step" };
FIXTURE_VARIANT_ADD(quota, that_is_never_reached) { "400000 100000", "job" };

/* A spinner outside the cgroup makes it wait for the CPU in the ordinary way too. */
TEST_F(quota, holds_back_for_as_long_as_the_kernel_says)
{
	const char *job = cgroup_directory("job");
	struct rows task;
	long held_ns;
	pid_t pid;

	write_file(cgroup_directory("../cgroup.subtree_control"), "+cpu");
	cgroup_enter("test", 0);
	write_file(cgroup_directory("cgroup.subtree_control"), "+cpu");
	must(mkdir(job, 0755));
	write_file(text("%s/cgroup.subtree_control", job), strcmp(variant->runs_in, "job") ? "+cpu" : "-cpu");
	start_spinner(1);
	in_cgroup(variant->runs_in, pid) {
		pin(1);
		halt();
		for (;;)
			relax();
	}
	await_halt(pid);
	write_file(text("%s/cpu.max", job), variant->limit);
	resume(pid);
	await(read_number(text("%s/cpu.stat", job), "nr_periods") >= 5);
	write_file(text("%s/cpu.max", job), "max");
	must(kill(pid, SIGSTOP));
	await_halt(pid);

	held_ns = read_number(text("%s/cpu.stat", job), "throttled_usec") * 1000;
	task = tasks(snapshot(), pid);
	EXPECT_BETWEEN(held_ns - held_ns / 5, held_ns + held_ns / 5, get(task, THR_NS));
	EXPECT_LT(get(task, THR_NS), get(task, LAT_NS));
}
