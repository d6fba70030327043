// SPDX-License-Identifier: GPL-2.0-only
/* Futex wakes and herds. The waker is a process of its own, so that its row has nothing else. */
#include <limits.h>
#include <linux/futex.h>

#include "selftest.h"

#define WAITERS		6
#define NR_FUTEX_WAKE	454

#define EXPECT_WAKES(rows, ...)	EXPECT_TRUE(has_wakes(rows, &(struct counts){ __VA_ARGS__ }))
#define ONE_WAKE(woken)		.futex_wakes = 1, .futex_woken = (woken), \
				.herds = (woken) > 1, .herd_woken = (woken) > 1 ? (woken) : 0

static struct {
	uint32_t word, second_word;
	pthread_mutex_t mutex;
	pthread_cond_t condition;
} *common;

static atomic_int newest_waiter, returned;
static int wait_op = FUTEX_WAIT;

static void *wait_on_the_word(void *unused __always_unused)
{
	newest_waiter = gettid();
	must(syscall(SYS_futex, &common->word, wait_op, 0, NULL, &common->second_word, -1));
	returned++;
	pause();	/* its exit would hand a PI futex on */
	return NULL;
}

static void start_waiters(void *(*wait)(void *), int count)
{
	while (count--) {
		newest_waiter = 0;
		start_thread(wait, NULL);
		await(newest_waiter);
		await_call(newest_waiter, SYS_futex);
	}
}

PATH_FIXTURE(operation, int wait, wake, to_wake, to_move, last_argument, result, woken;)

ON_EACH_PATH(operation, wake_one_, FUTEX_WAIT, FUTEX_WAKE, 1, 0, 0, 1, 1);
ON_EACH_PATH(operation, wake_all_, FUTEX_WAIT, FUTEX_WAKE, INT_MAX, 0, 0, WAITERS, WAITERS);
ON_EACH_PATH(operation, wake_bitset_, FUTEX_WAIT_BITSET, FUTEX_WAKE_BITSET, 4, 0, 1, 4, 4);
ON_EACH_PATH(operation, wake_op_, FUTEX_WAIT, FUTEX_WAKE_OP, 3, 1, 0, 3, 3);
ON_EACH_PATH(operation, requeue_, FUTEX_WAIT, FUTEX_REQUEUE, 2, 3, 0, 5, 2);
ON_EACH_PATH(operation, requeue_only_, FUTEX_WAIT, FUTEX_REQUEUE, 0, 3, 0, 3, 0);
ON_EACH_PATH(operation, cmp_requeue_, FUTEX_WAIT, FUTEX_CMP_REQUEUE, 1, INT_MAX, 0, WAITERS, 1);
ON_EACH_PATH(operation, cmp_requeue_pi_, FUTEX_WAIT_REQUEUE_PI, FUTEX_CMP_REQUEUE_PI,
	     1, INT_MAX, 0, WAITERS, 1);
ON_EACH_PATH(operation, unlock_pi_, FUTEX_LOCK_PI, FUTEX_UNLOCK_PI, 0, 0, 0, 0, 1);

TEST_F(operation, counts_those_that_it_woke)
{
	pid_t pid;

	common = shared(sizeof(*common));
	in_child(pid) {
		halt();
		EXPECT_EQ(variant->result,
			  syscall(SYS_futex, &common->word, variant->wake, variant->to_wake,
				  (long)variant->to_move, &common->second_word,
				  variant->last_argument));
	}
	await_halt(pid);
	wait_op = variant->wait;
	if (wait_op == FUTEX_LOCK_PI)
		common->word = pid;
	start_waiters(wait_on_the_word, WAITERS);
	EXPECT_WAKES(finished(pid), ONE_WAKE(variant->woken));
	await(returned == variant->woken);
}

EACH_PATH_FIXTURE(futex);

static void *wait_on_the_condition(void *unused __always_unused)
{
	pthread_mutex_lock(&common->mutex);
	newest_waiter = gettid();
	pthread_cond_wait(&common->condition, &common->mutex);
	returned++;
	pthread_mutex_unlock(&common->mutex);
	return NULL;
}

TEST_F(futex, a_broadcast_is_one_herd)
{
	pthread_condattr_t attributes;
	struct rows before = snapshot();
	pid_t pid;

	common = shared(sizeof(*common));
	pthread_condattr_init(&attributes);
	pthread_condattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_cond_init(&common->condition, &attributes);
	start_waiters(wait_on_the_condition, 64);
	in_cgroup("job", pid)
		pthread_cond_broadcast(&common->condition);
	EXPECT_WAKES(finished(pid), ONE_WAKE(64));
	await(returned == 64);
	EXPECT_WAKES(cgroup(snapshot(), "job"), ONE_WAKE(64));
	EXPECT_EQ(64, rise_on_cpus(before, snapshot(), IXSTAT_A_HERD_WOKEN));
}

TEST_F(futex, a_wake_for_nobody_counts_and_a_failure_does_not)
{
	uint32_t word = 1;
	pid_t pid;

	in_child(pid) {
		EXPECT_EQ(0, syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX));
		EXPECT_EQ(-1, syscall(SYS_futex, NULL, FUTEX_WAKE, 1));
		EXPECT_EQ(-1, syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL));
		EXPECT_EQ(-1, syscall(SYS_futex, &word, FUTEX_UNLOCK_PI));
	}
	EXPECT_WAKES(finished(pid), ONE_WAKE(0));
}

#ifdef __x86_64__
TEST_F(futex, a_32_bit_wake)
{
	pid_t pid;

	common = mmap(below_4g(sizeof(*common)), sizeof(*common), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	start_waiters(wait_on_the_word, WAITERS);
	in_child(pid)
		EXPECT_EQ(4, int80(IA32_FUTEX, (long)&common->word, FUTEX_WAKE, 4));
	EXPECT_WAKES(finished(pid), ONE_WAKE(4));
}
#endif

TEST_F(futex, the_newer_call)
{
	pid_t pid;

	if (syscall(NR_FUTEX_WAKE, NULL, 0L, 0, 0) && errno != EINVAL)
		SKIP(return, "futex_wake() came with Linux 6.7");
	common = shared(sizeof(*common));
	start_waiters(wait_on_the_word, WAITERS);
	in_child(pid)
		EXPECT_EQ(4, syscall(NR_FUTEX_WAKE, &common->word, 1L, 4, FUTEX_32));
	EXPECT_WAKES(finished(pid), ONE_WAKE(4));
}
