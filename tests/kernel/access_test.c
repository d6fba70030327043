// SPDX-License-Identifier: GPL-2.0-only
/* Who sees what. Each test runs once for each route out of the module. */
#include <linux/capability.h>

#include "selftest.h"

GUEST_FIXTURE(by, SHARED_LOAD) {
	enum { ROUTE_DEVICE, ROUTE_DUMP, ROUTE_EXITS } route;
};

FIXTURE_VARIANT_ADD(by, device) { ROUTE_DEVICE };
FIXTURE_VARIANT_ADD(by, dump) { ROUTE_DUMP };
FIXTURE_VARIANT_ADD(by, exits) { ROUTE_EXITS };

/*
 * Writers are forked as root, and wait. The test then becomes the reader, opens
 * its route, and lets them run. Each writes a different number of bytes, so that
 * a total tells which of them the reader saw.
 */
static pid_t writers[4];
static int nr_writers;

static pid_t fork_writer(uid_t user, void (*work)(long writes), long writes)
{
	pid_t pid;

	in_child(pid) {
		halt();
		become(user);
		work(writes);
	}
	await_halt(pid);
	writers[nr_writers++] = pid;
	return pid;
}

#define BY_ALICE	1
#define BY_BOB		20
#define BY_ROOT		300

static void fork_writers(void)
{
	fork_writer(ALICE, small_writes, BY_ALICE);
	fork_writer(BOB, small_writes, BY_BOB);
	fork_writer(ROOT, small_writes, BY_ROOT);
}

static void run_writers(void)
{
	while (nr_writers)
		finish(writers[--nr_writers]);
}

struct reader {
	int route, fd;
	struct client *client;
};

static struct reader open_route(int route)
{
	if (route == ROUTE_DEVICE)
		return (struct reader){ .route = route, .fd = must(open(DEVICE, O_RDONLY)) };
	return (struct reader){ .route = route, .client = client_open() };
}

static void start_watching(struct reader reader)
{
	if (reader.route == ROUTE_EXITS)
		client_subscribe(reader.client);
}

static struct rows seen_by(struct reader reader)
{
	if (reader.route == ROUTE_DEVICE)
		return device_read(reader.fd);
	return reader.route == ROUTE_DUMP ? dump(reader.client) : client_exits(reader.client);
}

static struct rows watch(struct reader reader)
{
	start_watching(reader);
	run_writers();
	return of_this_test(seen_by(reader));
}

static bool shows_writes(struct rows rows, long writes)
{
	long processes = sum(of_kind(rows, PROCESS), WRITES);
	bool announced = !of_kind(rows, META).count;
	long in_tasks = announced ? processes : sum(of_kind(rows, TASK), WRITES);
	long cgroups = announced ? processes : sum(of_kind(rows, CGROUP), WRITES);
	long mounts = announced ? processes : sum(of_kind(rows, MOUNT), WRITES);

	if (in_tasks == writes && processes == writes && cgroups == writes && mounts == writes)
		return true;
	ksft_print_msg("writes: %ld by task, %ld by process, %ld by cgroup, %ld by mount\n",
		       in_tasks, processes, cgroups, mounts);
	fflush(stdout);
	return false;
}

static bool shows_only(struct rows rows, uid_t owner, long writes)
{
	long unowned = of_kind(rows, META).count + of_kind(rows, CPU).count;

	return shows_writes(rows, writes) && where(rows, UID, owner).count + unowned == rows.count;
}

static void keep_capabilities(uint64_t set)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct halves[2];

	must(syscall(SYS_capget, &header, halves));
	for (int i = 0; i < 2; i++) {
		halves[i].permitted &= set >> 32 * i;
		halves[i].effective = halves[i].permitted;
	}
	must(syscall(SYS_capset, &header, halves));
}

TEST_F(by, a_user_sees_only_its_own)
{
	fork_writers();
	become(ALICE);
	EXPECT_TRUE(shows_only(watch(open_route(variant->route)), ALICE, BY_ALICE));
}

TEST_F(by, root_without_perfmon_sees_only_roots)
{
	fork_writers();
	keep_capabilities(~(1ULL << CAP_PERFMON));
	EXPECT_TRUE(shows_only(watch(open_route(variant->route)), ROOT, BY_ROOT));
}

TEST_F(by, a_user_with_perfmon_sees_all)
{
	struct rows rows;

	fork_writers();
	must(prctl(PR_SET_KEEPCAPS, 1));
	become(ALICE);
	keep_capabilities(1ULL << CAP_PERFMON);
	rows = watch(open_route(variant->route));
	EXPECT_TRUE(shows_writes(rows, BY_ALICE + BY_BOB + BY_ROOT));
	EXPECT_EQ(BY_BOB, sum(where(of_kind(rows, PROCESS), UID, BOB), WRITES));
}

/* Alice is uid 0 there, with every capability. */
TEST_F(by, root_of_a_user_namespace_is_a_user)
{
	fork_writers();
	become(ALICE);
	must(unshare(CLONE_NEWUSER));
	write_file("/proc/self/uid_map", text("0 %d 1", ALICE));
	EXPECT_TRUE(shows_only(watch(open_route(variant->route)), 0, BY_ALICE));
}

TEST_F(by, a_pid_namespace_has_its_own_ids)
{
	atomic_int *step = shared(sizeof(*step));
	pid_t init, worker;

	fork_writer(ROOT, small_writes, BY_ROOT);
	must(unshare(CLONE_NEWPID));
	in_child(init) {
		struct reader reader = open_route(variant->route);
		struct rows rows;

		start_watching(reader);
		worker = run_writer(ROOT, NULL, 7);
		*step = 1;
		await(*step == 2);
		rows = seen_by(reader);
		EXPECT_EQ(2, worker);
		EXPECT_IO(process(rows, 2), SMALL_WRITES(7));
		EXPECT_EQ(process(rows, 1).count + 1, of_kind(rows, PROCESS).count);
		EXPECT_EQ(where(rows, TID, 1).count + where(rows, TID, 2).count,
			  of_kind(rows, TASK).count);
	}
	await(*step == 1);
	run_writers();
	*step = 2;
	finish(init);
}

/* Bob is in her container, and another task of hers is outside it. */
TEST_F(by, a_rootless_container_shows_neither_guest_nor_outsider)
{
	atomic_int *step = shared(sizeof(*step));
	pid_t outsider = fork_writer(ALICE, small_writes, BY_ALICE), init, guest;

	must(unshare(CLONE_NEWPID));
	in_child(init) {
		struct reader reader;
		struct rows rows;
		pid_t pid;

		become(ALICE);
		must(unshare(CLONE_NEWUSER));
		write_file("/proc/self/uid_map", text("0 %d 1", ALICE));
		reader = open_route(variant->route);
		start_watching(reader);
		in_child(pid)
			small_writes(7);
		finish(pid);
		*step = 1;
		await(*step == 2);
		rows = seen_by(reader);
		EXPECT_EQ(7, sum(of_kind(rows, PROCESS), WRITES));
		EXPECT_EQ(of_kind(rows, PROCESS).count, where(of_kind(rows, PROCESS), UID, 0).count);
		EXPECT_EQ(0, where(rows, WRITES, BY_BOB).count + where(rows, PID, outsider).count);
	}
	await(*step == 1);
	guest = run_writer(BOB, NULL, BY_BOB);
	run_writers();
	EXPECT_EQ(BY_BOB, sum(process(snapshot(), guest), WRITES));
	*step = 2;
	finish(init);
}

TEST_F(by, roots_descriptor_in_a_users_hands)
{
	struct reader reader = open_route(variant->route);

	fork_writers();
	become(ALICE);
	EXPECT_TRUE(shows_writes(watch(reader), BY_ALICE + BY_BOB + BY_ROOT));
}

TEST_F(by, a_users_descriptor_in_roots_hands)
{
	struct reader reader;

	fork_writers();
	must(setresuid(ALICE, ALICE, ROOT));
	reader = open_route(variant->route);
	must(setresuid(ROOT, ROOT, ROOT));
	EXPECT_TRUE(shows_only(watch(reader), ALICE, BY_ALICE));
}

/* Alice sees @visible of her task's writes. The @hidden ones are root's. */
static void expect_split(struct __test_metadata *_metadata, int route, void (*work)(long writes),
			 long visible, long hidden)
{
	int device = must(open(DEVICE, O_RDONLY));
	pid_t pid = fork_writer(ROOT, work, 0);
	struct rows rows;

	become(ALICE);
	rows = watch(open_route(route));
	EXPECT_TRUE(shows_only(rows, ALICE, visible));
	EXPECT_EQ(0, named(rows, "copier64").count);
	EXPECT_EQ(hidden, sum(where(process(device_read(device), pid), UID, ROOT), WRITES));
}

static void run_setuid_program(long unused __always_unused)
{
	become(ALICE);
	small_writes(5);
	exec_copier("./copier64");
}

TEST_F(by, a_setuid_program_is_roots)
{
	guest_install("copier64");
	must(chown("copier64", BOB, BOB));
	must(chmod("copier64", 04755));
	expect_split(_metadata, variant->route, run_setuid_program, 5, COPIES);
}

/* Only the saved id changes, and the task stays dumpable. */
static void drop_saved_id(long unused __always_unused)
{
	must(setresgid(ALICE, ALICE, ALICE));
	must(setresuid(ALICE, ALICE, BOB));
	must(prctl(PR_SET_DUMPABLE, 1));
	small_writes(100);
	must(setresuid(ALICE, ALICE, ALICE));
	small_writes(5);
}

TEST_F(by, ids_that_disagree_are_roots)
{
	expect_split(_metadata, variant->route, drop_saved_id, 5, 100);
}

static void hide_for_a_while(long unused __always_unused)
{
	become(ALICE);
	small_writes(5);
	must(prctl(PR_SET_DUMPABLE, 0));
	small_writes(100);
	must(prctl(PR_SET_DUMPABLE, 1));
	small_writes(2);
}

TEST_F(by, an_undumpable_task_is_roots)
{
	expect_split(_metadata, variant->route, hide_for_a_while, 7, 100);
}

/* It spins, so that no switch of its own tells the module of the change. */
static void *write_across_the_change(void *argument)
{
	atomic_int *step = argument;

	pin(1);
	small_writes(5);
	for (*step = 1; *step == 1;)
		relax();
	small_writes(100);
	return NULL;
}

static void hide_a_sibling(long unused __always_unused)
{
	atomic_int step = 0;
	pthread_t sibling;

	become(ALICE);
	pin(0);
	sibling = start_thread(write_across_the_change, &step);
	await(step == 1);
	must(prctl(PR_SET_DUMPABLE, 0));
	step = 2;
	pthread_join(sibling, NULL);
}

TEST_F(by, so_is_its_sibling_thread)
{
	expect_split(_metadata, variant->route, hide_a_sibling, 5, 100);
}

GUEST_FIXTURE(users, NULL);

/* Spelled out, so that a slip in the header's scopes cannot pass. */
static bool is_public(int attr)
{
	return attr <= IXSTAT_A_MIGR || attr == IXSTAT_A_USR_NS || attr == IXSTAT_A_SYS_NS ||
	       attr == IXSTAT_A_INTR || attr == IXSTAT_A_IOWAIT_NS || attr == IXSTAT_A_IDLE_NS ||
	       attr == IXSTAT_A_STEAL_NS;
}

static bool has_public_counters_only(struct rows cpus)
{
	bool right = cpus.count >= GUEST_CPUS;

	for (long i = 0; i < cpus.count; i++)
		for (int attr = counters[0].attr; attr < IXSTAT_NR_ATTRS; attr++)
			right &= cpus.at[i]->has[attr] == is_public(attr);
	return right;
}

TEST_F(users, get_no_io_on_cpu_rows)
{
	module_load("");
	become(ALICE);
	EXPECT_TRUE(has_public_counters_only(of_kind(snapshot(), CPU)));
	EXPECT_TRUE(has_public_counters_only(of_kind(dump(client_open()), CPU)));
}

/* Root's sums include every user's set-uid programs. */
TEST_F(users, a_containers_root_gets_no_sums)
{
	pid_t init;

	module_load("");
	must(unshare(CLONE_NEWPID));
	in_child(init) {
		struct rows rows;

		small_writes(7);
		keep_capabilities(0);
		rows = snapshot();
		EXPECT_EQ(7, sum(process(rows, 1), WRITES));
		EXPECT_EQ(0, of_kind(rows, CGROUP).count + of_kind(rows, MOUNT).count);
	}
	finish(init);
}

/* Such tasks take turns to count in their CPU's fallback tally. */
TEST_F(users, see_no_more_of_tasks_without_rows)
{
	struct rows rows;

	module_load("max_tasks=1");
	pin(0);
	guest_install("copier64");
	must(chmod("copier64", 04755));
	fork_writer(BOB, small_writes, BY_BOB);
	fork_writer(ROOT, run_setuid_program, 0);
	fork_writer(ROOT, hide_for_a_while, 0);
	run_writers();
	become(ALICE);
	rows = snapshot();
	EXPECT_EQ(5 + 7, sum(of_kind(rows, PROCESS), WRITES));
	EXPECT_EQ(5 + 7, sum(of_kind(rows, CGROUP), WRITES));
	EXPECT_EQ(5 + 7, sum(of_kind(rows, MOUNT), WRITES));
}

TEST_F(users, get_no_further_by_a_filter)
{
	struct client *client;
	struct rows rows;
	pid_t pid;

	module_load("");
	pid = run_writer(BOB, "job", 100);
	become(ALICE);
	client = client_open();
	rows = dump(client, .pid = pid, .cgroup = cgroup_id("job"));
	EXPECT_TRUE(shows_only(rows, ALICE, 0));
}

static int failure_of(long result)
{
	return result < 0 ? errno : 0;
}

TEST_F(users, can_be_shut_out)
{
	struct client *client;

	module_load("unprivileged=0");
	EXPECT_EQ(1, process(snapshot(), getpid()).count);
	become(ALICE);
	client = client_open();
	EXPECT_EQ(EPERM, failure_of(open(DEVICE, O_RDONLY)));
	EXPECT_EQ(-EPERM, client_command(client, IXSTAT_CMD_ROW_GET));
	EXPECT_EQ(0, client->rows.count);
	EXPECT_TRUE(strstr(client->complaint, "unprivileged=0") != NULL);
	EXPECT_EQ(-EPERM, client_command(client, IXSTAT_CMD_EXIT_SUBSCRIBE));
	EXPECT_TRUE(strstr(client->complaint, "unprivileged=0") != NULL);
}

TEST_F(users, can_be_shut_out_while_they_read)
{
	struct client *client;
	int device;

	module_load("");
	must(seteuid(ALICE));
	device = must(open(DEVICE, O_RDONLY));
	client = client_open();
	client_subscribe(client);
	must(seteuid(ROOT));

	write_file(PARAMETER("unprivileged"), "0");
	run_writer(ALICE, NULL, 100);
	let_the_dead_go();
	snapshot();
	EXPECT_EQ(EPERM, failure_of(read(device, data, 1)));
	EXPECT_EQ(-EPERM, client_command(client, IXSTAT_CMD_ROW_GET));
	EXPECT_EQ(0, client->exits.count);

	write_file(PARAMETER("unprivileged"), "1");
	run_writer(ALICE, NULL, 7);
	EXPECT_TRUE(shows_only(device_read(device), ALICE, 107));
	EXPECT_TRUE(shows_only(client_exits(client), ALICE, 7));
}
