// SPDX-License-Identifier: GPL-2.0-only
/* However Bob's readers behave, and however little CPU they get, they hold up nobody else. */
#include "lib/trace.h"
#include "selftest.h"

GUEST_FIXTURE(stall, "");

#define STARVED_CPU	1
#define ROUNDS		12

typedef void use(struct client *client);

static void read_the_device(struct client *client __always_unused)
{
	int fd = must(open(DEVICE, O_RDONLY));

	must(read(fd, data, 100));
	close(fd);
}

static void dump_cgroups(struct client *client)
{
	rows_free(dump(client, .kinds = KIND_BIT(CGROUP)));
}

static void subscribe_and_cancel(struct client *client)
{
	client_subscribe(client);
	if (client_command(client, IXSTAT_CMD_EXIT_UNSUBSCRIBE))
		die("cannot unsubscribe");
}

static void start_a_trace(struct client *client __always_unused)
{
	close(must(try_trace(.buffer_bytes = IXSTAT_TRACE_MIN_BUFFER)));
}

static use *const uses[] = { read_the_device, dump_cgroups, subscribe_and_cancel, start_a_trace };

#define NR_USES	((int)(sizeof(uses) / sizeof(*uses)))

static void set_priority(pid_t pid, int priority)
{
	must(sched_setscheduler(pid, SCHED_FIFO, &(struct sched_param){ priority }));
}

static pid_t keep_using(use *one, uid_t user, atomic_long *times)
{
	pid_t pid;

	in_child(pid) {
		struct client *client;

		pin(STARVED_CPU);
		if (user != ROOT)
			become(user);
		client = client_open();
		for (;; ++*times)
			one(client);
	}
	await(*times);
	return pid;
}

/*
 * Under a real-time task of higher priority, Bob's readers get no CPU at all, wherever
 * they happen to be. Anything that waited for one of them would wait for ever.
 */
TEST_F(stall, readers_that_get_no_cpu)
{
	atomic_long *times = shared(NR_USES * sizeof(*times));
	struct client *client = client_open();
	pid_t spinner;

	pin(0);
	start_crowd("crowd", 300, 0);
	for (int i = 0; i < NR_USES; i++)
		set_priority(keep_using(uses[i], BOB, &times[i]), 1);
	for (int round = 0; round < ROUNDS; round++) {
		long before = times[round % NR_USES];
		pid_t writer;

		await(times[round % NR_USES] > before);
		spinner = start_spinner(STARVED_CPU);
		set_priority(spinner, 2);
		for (int i = 0; i < NR_USES; i++)
			uses[i](client);
		writer = run_writer(ALICE, NULL, 7);
		EXPECT_EQ(7, get(where(process(dump(client, .pid = writer), writer), UID, ALICE), WRITES));
		end_by(spinner, SIGKILL);
	}
}

static long worker_ns(struct client *client)
{
	struct rows rows = workers(dump(client, .kinds = KIND_BIT(PROCESS)));

	return sum(rows, USR_NS) + sum(rows, SYS_NS);
}

static void ask_for_a_collection(struct client *client)
{
	rows_free(dump(client, .kinds = KIND_BIT(META)));
}

/* In percent of a CPU, while @user asks without a pause. */
static long worker_load(uid_t user)
{
	atomic_long *times = shared(sizeof(*times));
	struct client *client = client_open();
	pid_t pid = keep_using(ask_for_a_collection, user, times);
	long began_ns, worked_ns;

	sleep(1);	/* spends what the user had saved */
	began_ns = now_ns();
	worked_ns = worker_ns(client);
	sleep(2);
	worked_ns = worker_ns(client) - worked_ns;
	end_by(pid, SIGKILL);
	return 100 * worked_ns / (now_ns() - began_ns);
}

TEST_F(stall, a_user_gets_a_bounded_share_of_the_worker)
{
	start_crowd("crowd", 500, 0);
	EXPECT_GE(25, worker_load(BOB));
	EXPECT_LT(25, worker_load(ROOT));
}
