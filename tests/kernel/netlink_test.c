// SPDX-License-Identifier: GPL-2.0-only
/* Dumps, their filters, and announcements of exits. */
#include "selftest.h"

/* The module's limits on subscribers. */
#define MAX_PER_USER		16
#define MAX_UNPRIVILEGED	448
#define MAX_SUBSCRIBERS		512

GUEST_FIXTURE(netlink, SHARED_LOAD);

static bool same_keys(const struct row *a, const struct row *b)
{
	return !memcmp(a->has, b->has, sizeof(a->has));
}

/* Only the rows of exited tasks do not change from one reading to the next. */
TEST_F(netlink, the_same_rows_as_the_device)
{
	pid_t pid = start_crowd("job", 400, 3);
	struct rows printed, sent;

	end_by(pid, SIGKILL);
	let_the_dead_go();
	printed = snapshot();
	sent = dump(client_open());
	EXPECT_EQ(402, where(sent, PID, pid).count);
	EXPECT_TRUE(same_rows(where(printed, PID, pid), where(sent, PID, pid)));
	EXPECT_TRUE(same_rows(cgroup(printed, "job"), cgroup(sent, "job")));
	EXPECT_TRUE(same_rows(mounts_of(printed, "job"), mounts_of(sent, "job")));
	EXPECT_EQ(of_kind(printed, CPU).count, of_kind(sent, CPU).count);
	EXPECT_TRUE(same_keys(only(cpu_row(printed, 0)), only(cpu_row(sent, 0))));
	EXPECT_TRUE(same_keys(printed.at[0], sent.at[0]));
	EXPECT_EQ(meta(printed, LOAD_ID), meta(sent, LOAD_ID));
	EXPECT_TRUE(nothing_fell(printed, sent));
}

/* The meta row passes every filter. */
TEST_F(netlink, filter_by_kind)
{
	struct client *client = client_open();

	small_writes(1);
	EXPECT_EQ(0, client_watch(client, getpid()));
	for (unsigned int kinds = 1; kinds < 1 << IXSTAT_NR_KINDS; kinds++) {
		struct rows rows = dump(client, .kinds = kinds);

		for (int kind = 0; kind < IXSTAT_NR_KINDS; kind++) {
			bool wanted = (kinds | KIND_BIT(META)) & 1 << kind;

			EXPECT_EQ(wanted, where(rows, KIND, kind).count > 0)
				TH_LOG("kind %d under the mask %#x", kind, kinds);
		}
	}
}

TEST_F(netlink, filter_by_pid)
{
	pid_t pid = start_crowd("job", 3, 5);
	struct client *client = client_open();
	unsigned int kinds = KIND_BIT(TASK) | KIND_BIT(PROCESS);
	struct rows rows = dump(client, .pid = pid, .kinds = kinds);

	EXPECT_EQ(4, tasks(rows, pid).count);
	EXPECT_EQ(15, get(process(rows, pid), WRITES));
	EXPECT_EQ(1 + 4 + 1, rows.count);
	EXPECT_EQ(1, dump(client, .pid = INT32_MAX, .kinds = kinds).count);
}

TEST_F(netlink, filter_by_cgroup)
{
	pid_t pid = start_crowd("job", 3, 5);
	struct rows rows;

	run_writer(ROOT, "job/step", 100);
	rows = dump(client_open(), .cgroup = cgroup_id("job"));
	EXPECT_EQ(4, of_kind(rows, TASK).count);
	EXPECT_EQ(pid, get(of_kind(rows, PROCESS), PID));
	EXPECT_EQ(15, get(of_kind(rows, CGROUP), WRITES));
	EXPECT_EQ(15, sum(of_kind(rows, MOUNT), WRITES));
}

TEST_F(netlink, filter_by_change)
{
	struct client *client = client_open();
	struct rows rows;
	pid_t pid;

	in_child(pid) {
		cgroup_enter("job", 0);
		halt();
		small_writes(7);
		halt();
	}
	await_halt(pid);
	rows = dump(client);
	rows = dump(client, .since_ns = meta(rows, TIME_NS));
	EXPECT_EQ(0, where(rows, PID, pid).count + cgroup(rows, "job").count);

	advance(pid);
	snapshot();	/* another reader sees the change first */
	rows = dump(client, .since_ns = meta(rows, TIME_NS));
	EXPECT_EQ(7, get(tasks(rows, pid), WRITES));
	EXPECT_EQ(7, get(process(rows, pid), WRITES));
	EXPECT_EQ(7, get(cgroup(rows, "job"), WRITES));

	finish(pid);
	let_the_dead_go();
	rows = dump(client, .since_ns = meta(rows, TIME_NS));
	EXPECT_EQ(1, get(tasks(rows, pid), EXITED));
	EXPECT_EQ(1, get(process(rows, pid), EXITED));

	cgroup_remove("job");
	rows = dump(client, .since_ns = meta(rows, TIME_NS));
	EXPECT_EQ(0, where(rows, PID, pid).count);
	EXPECT_EQ(1, get(cgroup(rows, "job"), EXITED));
}

TEST_F(netlink, bad_attributes_are_refused_with_a_reason)
{
	static const struct { int command, attr, length; uint64_t value; } requests[] = {
		{ IXSTAT_CMD_ROW_GET, IXSTAT_A_KINDS, 4, 0 },
		{ IXSTAT_CMD_ROW_GET, IXSTAT_A_PID, 4, 0 },
		{ IXSTAT_CMD_ROW_GET, IXSTAT_A_CGROUP, 8, 0 },
		{ IXSTAT_CMD_ROW_GET, IXSTAT_A_PID, 2, 1 },
		{ IXSTAT_CMD_ROW_GET, IXSTAT_A_PID, 8, 1 },
		{ IXSTAT_CMD_ROW_GET, IXSTAT_A_SINCE_NS, 4, 1 },
		{ IXSTAT_CMD_ROW_GET, IXSTAT_A_UID, 4, 1 },
		{ IXSTAT_CMD_ROW_GET, IXSTAT_NR_ATTRS, 4, 1 },
		{ IXSTAT_CMD_EXIT_SUBSCRIBE, IXSTAT_A_PID, 4, 1 },
		{ IXSTAT_CMD_EXIT_UNSUBSCRIBE, IXSTAT_A_PID, 4, 1 },
		{ IXSTAT_CMD_SYSCALL_WATCH, IXSTAT_A_PID, 4, 0 },
		{ IXSTAT_CMD_SYSCALL_WATCH, IXSTAT_A_KINDS, 4, 1 },
		{ IXSTAT_CMD_SYSCALL_UNWATCH, IXSTAT_A_PID, 4, 1 },
	};
	struct client *client = client_open();

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		struct nl_msg *request = client_request(client, requests[i].command);
		int err;

		must(nla_put(request, requests[i].attr, requests[i].length, &requests[i].value));
		err = client_call(client, request);
		EXPECT_TRUE((err == -EINVAL || err == -ERANGE) && *client->complaint)
			TH_LOG("request %zu: error %d, \"%s\"", i, err, client->complaint);
		EXPECT_EQ(0, client->rows.count);
	}
	EXPECT_EQ(-EOPNOTSUPP, client_command(client, IXSTAT_CMD_EXIT_NTF));
	EXPECT_EQ(1, process(dump(client), getpid()).count);
}

TEST_F(netlink, a_stalled_dump_blocks_only_unloading)
{
	pid_t pid = start_crowd("", 400, 1);
	struct client *stalled = client_open();

	client_send(stalled, client_request(stalled, IXSTAT_CMD_ROW_GET));
	EXPECT_EQ(401, tasks(dump(client_open()), pid).count);
	ASSERT_EQ(-EWOULDBLOCK, module_try_unload());
	client_close(stalled);
	module_unload();
}

TEST_F(netlink, each_exit_is_announced_once_with_final_counts)
{
	struct client *clients[] = { client_open(), client_open() };
	struct rows rows;
	pid_t pids[51];

	client_subscribe(clients[0]);
	client_subscribe(clients[1]);
	for (int i = 0; i < 50; i++)
		in_child(pids[i])
			small_writes(i);
	for (int i = 0; i < 50; i++)
		finish(pids[i]);
	pids[50] = start_crowd("", 10, 5);
	end_by(pids[50], SIGKILL);
	let_the_dead_go();
	rows = snapshot();
	for (int reader = 0; reader < 2; reader++) {
		struct rows exits = client_exits(clients[reader]);

		EXPECT_EQ(exits.count, of_kind(exits, PROCESS).count);
		for (int i = 0; i <= 50; i++) {
			EXPECT_EQ(i, get(process(exits, pids[i]), WRITES));
			EXPECT_TRUE(same_rows(process(rows, pids[i]), process(exits, pids[i])));
		}
	}
}

static void *write_once(void *unused __always_unused)
{
	small_writes(1);
	return NULL;
}

TEST_F(netlink, the_exit_of_a_thread_is_not_announced)
{
	struct client *client = client_open();

	client_subscribe(client);
	pthread_join(start_thread(write_once, NULL), NULL);
	EXPECT_EQ(0, process(client_exits(client), getpid()).count);
}

TEST_F(netlink, exits_are_announced_with_nobody_reading)
{
	struct client *client = client_open();
	pid_t pid;

	client_subscribe(client);
	pid = run_writer(ROOT, NULL, 7);
	await(!client_take_exits(client) && process(client->exits, pid).count);
	EXPECT_IO(process(client->exits, pid), SMALL_WRITES(7));
}

TEST_F(netlink, an_overrun_is_reported)
{
	struct client *slow = client_open(), *quick = client_open();
	pid_t pid;

	must(nl_socket_set_buffer_size(slow->socket, 4096, 0));
	client_subscribe(slow);
	client_subscribe(quick);
	for (int i = 0; i < 50; i++)
		run_writer(ROOT, NULL, 1);
	EXPECT_EQ(50, sum(client_exits(quick), WRITES));
	EXPECT_EQ(-ENOBUFS, client_take_exits(slow));
	EXPECT_EQ(0, client_take_exits(slow));
	EXPECT_BETWEEN(1, 49, sum(slow->exits, WRITES));

	pid = run_writer(ROOT, NULL, 7);
	await(!client_take_exits(slow) && process(slow->exits, pid).count);
}

TEST_F(netlink, unsubscribing)
{
	struct client *client = client_open();

	client_subscribe(client);
	EXPECT_EQ(-EALREADY, client_command(client, IXSTAT_CMD_EXIT_SUBSCRIBE));
	EXPECT_STRNE("", client->complaint);
	run_writer(ROOT, NULL, 7);
	EXPECT_EQ(7, sum(client_exits(client), WRITES));

	EXPECT_EQ(0, client_command(client, IXSTAT_CMD_EXIT_UNSUBSCRIBE));
	run_writer(ROOT, NULL, 100);
	EXPECT_EQ(7, sum(client_exits(client), WRITES));
	EXPECT_EQ(-ENOENT, client_command(client, IXSTAT_CMD_EXIT_UNSUBSCRIBE));
	EXPECT_STRNE("", client->complaint);
}

TEST_F(netlink, subscribers_are_limited)
{
	struct client *last = NULL;
	uid_t user = ALICE;

	while (user < ALICE + MAX_UNPRIVILEGED / MAX_PER_USER)
		EXPECT_EQ(MAX_PER_USER, fill_places(IXSTAT_CMD_EXIT_SUBSCRIBE, user++, &last));
	EXPECT_EQ(0, fill_places(IXSTAT_CMD_EXIT_SUBSCRIBE, user, &last));
	EXPECT_EQ(MAX_SUBSCRIBERS - MAX_UNPRIVILEGED,
		  fill_places(IXSTAT_CMD_EXIT_SUBSCRIBE, ROOT, &last));
	client_close(last);
	EXPECT_EQ(1, fill_places(IXSTAT_CMD_EXIT_SUBSCRIBE, ROOT, &last));
	EXPECT_EQ(0, module_try_unload());
}
