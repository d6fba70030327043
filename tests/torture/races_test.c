// SPDX-License-Identifier: GPL-2.0-only
/* Races between CPUs. The module comes and goes only while the guest is quiet. */
#include <sys/mman.h>
#include <sys/param.h>

#include "torture.h"

GUEST_FIXTURE(races, NULL) {
	bool cramped;
};

ROOMY_AND_CRAMPED(races);

#define LOAD()	load_with_every_hook(variant->cramped ? CRAMPED : "")

TEST_F(races, a_storm)
{
	LOAD();
	storm_add_everything();
	for (long round = 0; round < scaled(4); round++) {
		storm_await(5);
		ASSERT_TRUE(storm_spot_check(round + 1));
	}
	storm_stop();
	EXPECT_TRUE(storm_adds_up());
}

#define CONTESTED	100

static struct contest {
	atomic_bool stop;
	atomic_long transfers;
} *contest;

static int open_pipe(void)
{
	int ends[2];

	must(pipe2(ends, O_NONBLOCK));
	must(dup2(ends[0], CONTESTED + 1));
	close(ends[0]);
	return ends[1];
}

static int open_socket(void)
{
	int ends[2];

	must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	must(dup2(ends[0], CONTESTED + 1));
	close(ends[0]);
	return ends[1];
}

static int open_memory(void)
{
	return must(memfd_create("contested", 0));
}

static int open_device(void)
{
	return must(open("/dev/zero", O_RDWR));
}

/* The descriptor is all that keeps its file system alive. */
static int open_on_a_detached_mount(void)
{
	int fd;

	mount_tmpfs("mount");
	fd = must(open("mount/file", O_RDWR));
	must(umount2("mount", MNT_DETACH));
	return fd;
}

/* A pipe's inode is freed without waiting for RCU, so pipes come up most. */
static int (*const openers[])(void) = {
	open_pipe, open_memory, open_pipe, open_socket, open_pipe, open_device, open_pipe,
	open_memory, open_pipe, open_on_a_detached_mount,
};

static void replace_descriptors(long rounds)
{
	for (long round = 0; round < rounds; round++) {
		int fd = openers[round % ARRAY_SIZE(openers)]();

		must(dup2(fd, CONTESTED));
		must(close(fd));
		/* Makes the table of descriptors grow. */
		must(close(must(dup2(data_fd, CONTESTED + 2 + round % 900))));
		if (round % 3 == 0) {
			close(CONTESTED + 1);
			must(close(CONTESTED));
		}
	}
}

static void *transfer(void *cpu)
{
	pin((long)cpu);
	for (int turn = 0; !contest->stop; turn++) {
		contest->transfers += write(CONTESTED, "x", 1) >= 0;
		contest->transfers += read(CONTESTED + turn % 2, data, 1) >= 0;
		lseek(CONTESTED, 0, SEEK_SET);
		relax();
	}
	return NULL;
}

/* A descriptor's type cannot be known, but each transfer counts, and once. */
static void contest_descriptors(struct __test_metadata *_metadata, struct trace *trace)
{
	struct rows rows;
	pid_t pid;

	contest = shared(sizeof(*contest));
	signal(SIGPIPE, SIG_IGN);
	in_cgroup("job", pid) {
		pthread_t first, second;

		if (trace)
			trace_join(trace);
		first = start_thread(transfer, (void *)1);
		second = start_thread(transfer, (void *)2);
		pin(0);
		replace_descriptors(scaled(2500));
		contest->stop = true;
		pthread_join(first, NULL);
		pthread_join(second, NULL);
	}
	if (trace)
		read_until_it_exits(trace, pid);
	finish(pid);
	rows = snapshot();
	EXPECT_TRUE(cgroups_add_up(rows));
	rows = cgroup(rows, "job");
	TH_LOG("%ld transfers", (long)contest->transfers);
	EXPECT_LT(0, (long)contest->transfers);
	EXPECT_EQ((long)contest->transfers, sum(rows, READS) + sum(rows, WRITES) +
		  sum(rows, PIPE_IO) + sum(rows, NET_IO) + sum(rows, OTHER_IO));
}

TEST_F(races, descriptors_replaced_under_transfers)
{
	LOAD();
	contest_descriptors(_metadata, NULL);
}

TEST_F(races, descriptors_replaced_under_traced_transfers)
{
	struct trace *trace;

	LOAD();
	trace = trace_open(.flags = IXSTAT_TRACE_UNFOLDED);
	contest_descriptors(_metadata, trace);
	trace_finish(trace);
	EXPECT_LT(0, calls_on(trace, IXSTAT_OP_WRITE, "contested").count);
}

/* Each of these leaves its route half used. */
static void stall_on_the_device(void)
{
	must(read(must(open(DEVICE, O_RDONLY)), data, 100));
}

static void stall_in_a_dump(void)
{
	struct client *client = client_open();

	client_send(client, client_request(client, IXSTAT_CMD_ROW_GET));
}

static void never_take_exits(void)
{
	struct client *client = client_open();

	client_subscribe(client);
	must(nl_socket_set_buffer_size(client->socket, 4096, 0));
}

static void never_read_a_watch(void)
{
	if (client_watch(client_open(), 0))
		die("cannot watch");
}

static void never_read_a_trace(void)
{
	trace_open(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER, .pid = getppid());
}

#define READERS	64

/* So that all of them together leave the storm most of the machine, however slow it is. */
static long rest(long start_ns)
{
	usleep(100000 + READERS * MIN((now_ns() - start_ns) / 1000, 300000));
	return now_ns();
}

static void read_the_device_for_ever(void)
{
	int fd = must(open(DEVICE, O_RDONLY));

	for (long start_ns = now_ns();; start_ns = rest(start_ns)) {
		must(pread(fd, data, 1, 0));
		must(pread(fd, data, 1, 100000));
	}
}

static void dump_for_ever(void)
{
	struct client *client = client_open();

	for (long start_ns = now_ns();; start_ns = rest(start_ns))
		rows_free(dump(client, .kinds = KIND_BIT(CPU)));
}

static void (*const idlers[])(void) = {
	stall_on_the_device, stall_in_a_dump, never_take_exits, never_read_a_watch,
	never_read_a_trace, read_the_device_for_ever, dump_for_ever,
};

static pid_t start_idler(int i)
{
	pid_t pid;

	in_child(pid) {
		cgroup_enter(STORM_CGROUP, 0);
		idlers[i % ARRAY_SIZE(idlers)]();
		pause();
	}
	return pid;
}

TEST_F(races, readers_stop_die_or_never_read)
{
	pid_t pids[READERS];

	LOAD();
	storm_add_all(churns);
	for (int i = 0; i < READERS; i++)
		pids[i] = start_idler(i);
	for (long round = 0; round < scaled(3); round++) {
		for (int i = round % 3; i < READERS; i += 3)
			must(kill(pids[i], SIGSTOP));
		storm_await(2);
		ASSERT_TRUE(storm_spot_check(round + 1));
		for (int i = round % 5; i < READERS; i += 5) {
			end_by(pids[i], SIGKILL);
			pids[i] = start_idler(i);
		}
		for (int i = 0; i < READERS; i++)
			resume(pids[i]);
	}
	for (int i = 0; i < READERS; i++)
		end_by(pids[i], SIGKILL);
	storm_stop();
	EXPECT_TRUE(storm_adds_up());
}
