// SPDX-License-Identifier: GPL-2.0-only
/* Whom a profile names as the holder of a file lock. */
#include <errno.h>
#include <fcntl.h>

#include "fake/trace.h"
#include "harness.h"

#define READ_LOCK	IXSTAT_LOCK_SHARED
#define WRITE_LOCK	IXSTAT_LOCK_EXCLUSIVE
#define FLOCK		IXSTAT_LOCK_FLOCK
#define WAIT_NS		50000
#define BYTES		12

static struct profile *profile;
static struct trace_thread *threads[4];

static void start(void)
{
	profile = fake_trace_start(PROFILE_MAX_USES);
	threads[0] = first_thread();
	for (size_t i = 1; i < ARRAY_SIZE(threads); i++)
		threads[i] = fake_thread(threads[0], 100 + i, 100 + i, "app");
}

static struct trace_name *on(int fd)
{
	return descriptor_name("/f", 1, fd, false);
}

static void lock(int by, int fd, uint64_t flags, uint64_t first, uint64_t length)
{
	CALL(LOCK, .thread = threads[by], .name = on(fd), .argument = flags, .lock_start = first, .lock_length = length);
}

/* The last process waits until the trace ends. Returns a bit for each process that was in its way. */
static unsigned int blockers(uint64_t flags, uint64_t first, uint64_t length)
{
	unsigned int found = 0;

	CALL(LOCK, .thread = threads[3], .name = on(3), .argument = flags | IXSTAT_LOCK_BLOCKING, .lock_start = first,
	     .lock_length = length, .took_ns = WAIT_NS, .slept_ns = WAIT_NS, .result = -EINPROGRESS, .unfinished = true);
	fake_trace_finish();
	for (const struct use *use = file_in_profile("/f", FILE_PRESENT)->uses; use; use = use->next)
		found |= (figures_extras(&use->figures)->blocked_ns == WAIT_NS) << use->process->id;
	return found;
}

TEST(flock_and_fcntl_meet_only_on_nfs)
{
	for (int nfs = 0; nfs < 2; nfs++) {
		start();
		on(3)->fstype = nfs ? "nfs4" : "ext4";
		lock(1, 3, FLOCK | READ_LOCK, 0, 0);
		lock(2, 3, READ_LOCK, 0, 0);
		EXPECT_EQ(nfs ? 6 : 4, blockers(WRITE_LOCK, 5, 1));
	}
}

TEST(any_close_drops_a_record_lock_but_only_its_own_drops_a_flock)
{
	static const struct {
		uint64_t family;
		int closed, blockers;
	} cases[] = { { 0, 4, 0 }, { FLOCK, 4, 2 }, { FLOCK, 3, 0 }, { IXSTAT_LOCK_OFD, 4, 2 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		start();
		lock(1, 3, cases[i].family | WRITE_LOCK, 0, 0);
		CALL(CLOSE, .thread = threads[1], .name = on(cases[i].closed));
		EXPECT_EQ(cases[i].blockers, blockers(cases[i].family | READ_LOCK, 0, 0));
	}
}

TEST(an_exit_drops_a_lock_unless_the_open_file_is_the_parents)
{
	for (int inherited = 0; inherited < 2; inherited++) {
		start();
		CALL(OPEN, .thread = threads[!inherited], .name = path_name("/f"), .other = on(9), .result = 9);
		lock(1, 9, FLOCK | WRITE_LOCK, 0, 0);
		fake_exit(threads[1], IXSTAT_ENDED_EXIT, 0);
		EXPECT_EQ(inherited, blockers(FLOCK | WRITE_LOCK, 0, 0));
	}
}

TEST(a_wait_in_a_queue_is_divided_among_the_holders)
{
	struct trace_call wait = {
		.op = IXSTAT_OP_LOCK, .argument = WRITE_LOCK | IXSTAT_LOCK_BLOCKING, .count = 1,
	};
	uint64_t blocked_ns[4] = {};

	start();
	lock(1, 3, WRITE_LOCK, 0, 0);
	CALL(STAT, .name = on(3), .took_ns = 9000);
	lock(1, 3, 0, 0, 0);
	lock(2, 3, WRITE_LOCK, 0, 0);
	CALL(STAT, .name = on(3), .took_ns = 30000);
	wait.thread = threads[3];
	wait.name = on(3);
	wait.began_ns = NS_PER_SECOND + 1000;
	wait.took_ns = 41000;
	wait.slept_ns = wait.took_ns;
	wait.ended_ns = wait.began_ns + wait.took_ns;
	profile->sink.call(&profile->sink, &wait);
	lock(2, 3, 0, 0, 0);	/* it returns after the waiter */
	fake_trace_finish();
	for (const struct use *use = file_in_profile("/f", FILE_PRESENT)->uses; use; use = use->next)
		blocked_ns[use->process->id] = figures_extras(&use->figures)->blocked_ns;
	EXPECT_EQ(10000, blocked_ns[1]);
	EXPECT_EQ(30000, blocked_ns[2]);
	EXPECT_EQ(102, figures_extras(&profile->figures)->holder->pid);
}

/* Returns a bit for each other process whose locks are in the way. */
static unsigned int in_the_way(uint8_t held[][BYTES], int by, uint64_t type, uint64_t first, uint64_t end)
{
	unsigned int found = 0;

	for (int other = 0; other < 4; other++)
		for (uint64_t at = first; at < end; at++)
			if (other != by && type && held[other][at] && (held[other][at] | type) & WRITE_LOCK)
				found |= 1 << other;
	return found;
}

TEST(ranges_split_and_join_as_a_table_of_bytes_says)
{
	for (int round = 0; round < 500; round++) {
		uint8_t held[4][BYTES] = {};
		uint64_t first, end, type;

		start();
		for (int step = 0; step < 30; step++) {
			int by = (int)(any_number() % 4);

			first = any_number() % BYTES;
			end = first + 1 + any_number() % (BYTES - first);
			type = any_number() % 3;
			if (in_the_way(held, by, type, first, end))
				continue;
			memset(&held[by][first], (int)type, end - first);
			lock(by, 3, type, first, end == BYTES ? 0 : end - first);
		}
		first = any_number() % BYTES;
		end = first + 1 + any_number() % (BYTES - first);
		type = 1 + any_number() % 2;
		ASSERT_EQ(in_the_way(held, 3, type, first, end), blockers(type, first, end - first));
	}
}
