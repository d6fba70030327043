// SPDX-License-Identifier: GPL-2.0-only
/* Watches, which count calls, errors and time by number for one socket. */
#include "selftest.h"

/* The module's limits on watches. */
#define MAX_PER_USER		4
#define MAX_UNPRIVILEGED	24
#define MAX_WATCHES		31

GUEST_FIXTURE(watch, SHARED_LOAD);

static struct client *start_watch(pid_t root)
{
	struct client *client = client_open();

	if (client_watch(client, root))
		die("cannot watch: %s", client->complaint);
	return client;
}

static struct rows calls(struct client *client)
{
	return of_kind(dump(client, .kinds = KIND_BIT(SYSCALL)), SYSCALL);
}

static struct rows call(struct client *client, int abi, int nr)
{
	return where(where(calls(client), ABI, abi), NR, nr);
}

/* Nothing else in the guest makes this call. */
static void mark(long count)
{
	while (count--)
		must(getsid(0));
}

static long marks(struct client *client)
{
	return sum(call(client, 64, SYS_getsid), SYSCL);
}

static void mark_as(uid_t user, long count)
{
	pid_t pid;

	in_child(pid) {
		become(user);
		mark(count);
	}
	finish(pid);
}

/* The scheduler's clock is calibrated apart from the one that we read. */
#define EXPECT_TIME(least_ns, most_ns, rows) \
	EXPECT_BETWEEN((least_ns) / 50 * 49, (most_ns) / 50 * 51, get(rows, CALL_NS))

TEST_F(watch, time_in_calls)
{
	long *slept_ns = shared(sizeof(*slept_ns)), began_ns, least_ns;
	struct client *client;
	int ends[2];
	pid_t pid;

	must(pipe(ends));
	in_child(pid) {
		must(read(ends[0], data, 1));
		spin_for(NS_PER_SEC / 20);
		*slept_ns = now_ns();
		for (int i = 0; i < 2; i++)
			must(syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NS_PER_SEC / 20 }, NULL));
		*slept_ns = now_ns() - *slept_ns;
	}
	await_call(pid, SYS_read);
	usleep(100000);
	began_ns = now_ns();
	client = start_watch(pid);
	least_ns = now_ns();
	usleep(50000);
	least_ns = now_ns() - least_ns;
	must(write(ends[1], data, 1));
	finish(pid);
	EXPECT_TIME(NS_PER_SEC / 10, *slept_ns, call(client, 64, SYS_nanosleep));
	EXPECT_TIME(least_ns, now_ns() - began_ns - *slept_ns, call(client, 64, SYS_read));
}

TEST_F(watch, calls_and_errors_are_exact)
{
	struct client *client;
	long before;
	pid_t pid;

	in_child(pid) {
		mark(5);
		halt();
		for (int i = 0; i < 300; i++) {
			pin(i / 100);
			mark(1);
			small_writes(1);
			close(i % 3 ? -1 : dup(data_fd));
		}
	}
	await_halt(pid);
	before = get(process(snapshot(), pid), SYSCL);
	client = start_watch(pid);
	EXPECT_IO(finished(pid), SMALL_WRITES(300));
	EXPECT_EQ(300, marks(client));
	EXPECT_EQ(300, get(call(client, 64, SYS_pwrite64), SYSCL));
	EXPECT_EQ(0, get(call(client, 64, SYS_pwrite64), ERRORS));
	EXPECT_EQ(300, get(call(client, 64, SYS_close), SYSCL));
	EXPECT_EQ(200, get(call(client, 64, SYS_close), ERRORS));
	EXPECT_EQ(0, where(calls(client), ABI, 32).count);
	EXPECT_EQ(get(process(snapshot(), pid), SYSCL) - before, sum(calls(client), SYSCL));
}

#ifdef __x86_64__
TEST_F(watch, each_abi_has_its_own_rows)
{
	struct client *client = start_watch(getpid());

	for (int i = 0; i < 300; i++) {
		mark(1);
		int80(IA32_GETPID, 0);
		int80(IA32_CLOSE, -1);
	}
	EXPECT_EQ(300, marks(client));
	EXPECT_EQ(300, get(call(client, 32, IA32_GETPID), SYSCL));
	EXPECT_EQ(300, get(call(client, 32, IA32_CLOSE), ERRORS));
	EXPECT_EQ(2, where(calls(client), ABI, 32).count);
}
#endif

/* 32-bit Arm has x86's numbers for these three. The exec returns in the new ABI. */
TEST_F(watch, a_32_bit_program)
{
	struct client *client = start_watch(getpid());
	pid_t pid;

	guest_install("copier32");
	in_child(pid)
		exec_copier("./copier32");
	finish(pid);
	EXPECT_EQ(1, get(call(client, 32, IA32_EXECVE), SYSCL));
	EXPECT_EQ(COPIES, get(call(client, 32, IA32_READ), SYSCL));
	EXPECT_EQ(COPIES, get(call(client, 32, IA32_WRITE), SYSCL));
	EXPECT_EQ(3, where(calls(client), ABI, 32).count);
}

static void *mark_in_a_thread(void *unused __always_unused)
{
	mark(20);
	return NULL;
}

static void start_daemon(atomic_int *step)
{
	pid_t parent, daemon;

	in_child(parent)
		in_child(daemon) {
			await(*step == 1);
			mark(4000);
			cgroup_enter("elsewhere", 0);
			mark(1000);
			*step = 2;
		}
	finish(parent);
}

TEST_F(watch, a_tree_keeps_its_daemons_and_has_no_outsiders)
{
	atomic_int *step = shared(sizeof(*step));
	struct client *tree, *node;
	pid_t root, older_child;

	in_child(root) {
		in_child(older_child) {
			halt();
			mark(300);
		}
		await_halt(older_child);
		halt();
		mark(1);
		pthread_join(start_thread(mark_in_a_thread, NULL), NULL);
		finish(older_child);
		start_daemon(step);
	}
	await_halt(root);
	tree = start_watch(root);
	node = start_watch(0);
	mark(7);
	mark_as(ALICE, 70);
	finish(root);
	*step = 1;
	await(*step == 2);
	EXPECT_EQ(5321, marks(tree));
	EXPECT_EQ(5321 + 77, marks(node));
}

TEST_F(watch, tasks_without_rows_are_watched_too)
{
	struct client *client;

	module_reload("max_tasks=1");
	client = start_watch(getpid());
	mark(7);
	mark_as(ALICE, 70);
	EXPECT_EQ(77, marks(client));
}

TEST_F(watch, a_user_sees_only_their_own_calls)
{
	struct client *node, *tree;
	pid_t pid;

	must(seteuid(ALICE));
	node = start_watch(0);
	tree = start_watch(getpid());
	must(seteuid(ROOT));
	mark(4000);
	mark_as(BOB, 300);
	in_child(pid) {
		become(ALICE);
		mark(1);
		must(prctl(PR_SET_DUMPABLE, 0));
		mark(20);
	}
	finish(pid);
	EXPECT_EQ(1, marks(node));
	EXPECT_EQ(1, marks(tree));
}

TEST_F(watch, a_pid_namespace_sees_only_its_own_calls)
{
	atomic_int *step = shared(sizeof(*step));
	pid_t init;

	must(unshare(CLONE_NEWPID));
	in_child(init) {
		struct client *client = start_watch(0);

		mark(7);
		*step = 1;
		await(*step == 2);
		EXPECT_EQ(7, marks(client));
	}
	await(*step == 1);
	mark(100);
	*step = 2;
	finish(init);
}

TEST_F(watch, rows_go_to_the_watching_socket_alone)
{
	struct client *client = start_watch(0);

	mark(7);
	EXPECT_EQ(7, marks(client));
	EXPECT_EQ(0, calls(client_open()).count);
	EXPECT_EQ(0, of_kind(snapshot(), SYSCALL).count);
}

static bool refused(struct client *client, int result, int error)
{
	return result == -error && *client->complaint;
}

TEST_F(watch, unwatching_and_watching_again)
{
	struct client *client = start_watch(0);

	mark(100);
	EXPECT_TRUE(refused(client, client_watch(client, 0), EALREADY));
	EXPECT_EQ(0, client_command(client, IXSTAT_CMD_SYSCALL_UNWATCH));
	EXPECT_EQ(0, calls(client).count);
	EXPECT_TRUE(refused(client, client_command(client, IXSTAT_CMD_SYSCALL_UNWATCH), ENOENT));
	EXPECT_TRUE(refused(client, client_watch(client, INT32_MAX), ESRCH));
	mark(20);
	EXPECT_EQ(0, client_watch(client, 0));
	mark(3);
	EXPECT_EQ(3, marks(client));
}

/* The new watch must get the closed one's place, and none of its tasks. */
TEST_F(watch, places_are_limited_and_come_back_clean)
{
	struct client *last = NULL, *next;
	uid_t user = ALICE;
	pid_t bystander, root;

	module_reload("");
	next = client_open();
	while (user < ALICE + MAX_UNPRIVILEGED / MAX_PER_USER)
		EXPECT_EQ(MAX_PER_USER, fill_places(IXSTAT_CMD_SYSCALL_WATCH, user++, &last));
	EXPECT_EQ(0, fill_places(IXSTAT_CMD_SYSCALL_WATCH, user, &last));
	in_child(root) {
		halt();
		mark(3);
	}
	await_halt(root);
	in_child(bystander) {
		halt();
		mark(20);
		halt();
		mark(100);
	}
	await_halt(bystander);
	EXPECT_EQ(MAX_WATCHES - MAX_UNPRIVILEGED, fill_places(IXSTAT_CMD_SYSCALL_WATCH, ROOT, &last));
	advance(bystander);
	EXPECT_EQ(20, marks(last));

	client_close(last);
	await(!client_watch(next, root));
	finish(bystander);
	finish(root);
	EXPECT_EQ(3, marks(next));
}

TEST_F(watch, parameters_that_rule_it_out)
{
	struct client *client;

	module_reload("syscalls=0 unprivileged=0");
	client = client_open();
	EXPECT_TRUE(refused(client, client_watch(client, 0), EOPNOTSUPP));
	become(ALICE);
	client = client_open();
	EXPECT_TRUE(refused(client, client_watch(client, 0), EPERM));
}

TEST_F(watch, unloading_under_a_busy_watch)
{
	struct client *client = start_watch(0);
	pid_t pid;

	in_child(pid)
		for (;; relax())
			mark(1);
	await(marks(client));
	EXPECT_EQ(0, module_try_unload());
	client_close(client);
}
