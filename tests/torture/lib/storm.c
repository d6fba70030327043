// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/cgroup.h"
#include "lib/guest.h"
#include "lib/module.h"
#include "lib/storm.h"
#include "lib/work.h"

#define MAX_ACTIVITIES	32

/* A debug kernel can outlast await(). The guest's time-out catches a hang. */
#define endure_until(condition)	do { while (!(condition)) usleep(50000); } while (0)

/* Nothing else writes to a file in these sizes, so they can be recognised in any row. */
#define STORM_BIN	9
#define SPOT_BIN	10
#define SPOT_WRITES	50

static struct {
	atomic_bool stop, unloading;
	atomic_long writes;
	atomic_long rounds[MAX_ACTIVITIES];
} *storm;

static pid_t pids[MAX_ACTIVITIES];
static int nr_activities;

long storm_rest = 3;

static void write_into_bin(int bin, long count)
{
	while (count--)
		must(pwrite(data_fd, data, 1 << (bin - 1), 0));
}

void storm_writes(long count)
{
	write_into_bin(STORM_BIN, count);
	storm->writes += count;
}

static void prepare(void)
{
	storm = shared(sizeof(*storm));
	/* Or each look for a family that is absent would run modprobe. */
	write_file("/proc/sys/kernel/modprobe", "\n");
	guest_install("copier64");
	write_file(cgroup_directory("../cgroup.subtree_control"), "+cpu");
	mkdir(cgroup_directory(QUOTA_CGROUP), 0755);
	/* A slow kernel overruns a shorter period, and lockdep reports the notice that it prints then. */
	write_file(cgroup_directory(QUOTA_CGROUP "/cpu.max"), "50000 1000000");
}

/* Resting for longer than it worked leaves room for the test, however slow the kernel is. */
static void keep_doing(activity *one, atomic_long *rounds)
{
	while (!storm->stop) {
		long start_ns = now_ns(), worked_us;

		one(*rounds);
		++*rounds;
		worked_us = (now_ns() - start_ns) / 1000;
		usleep(10000 + MIN(storm_rest * worked_us, 5000000));
	}
}

void storm_add(activity *one)
{
	int i = nr_activities++;

	if (i == MAX_ACTIVITIES)
		die("too many activities");
	if (!i)
		prepare();
	in_child(pids[i]) {
		cgroup_enter(STORM_CGROUP, 0);
		keep_doing(one, &storm->rounds[i]);
	}
}

void storm_add_all(activity *const *list)
{
	for (; *list; list++)
		storm_add(*list);
}

void storm_add_everything(void)
{
	storm_add_all(churns);
	storm_add_all(readers);
	storm_add_all(tracers);
}

static long rounds_of(int i)
{
	if (waitpid(pids[i], NULL, WNOHANG))
		die("activity %d of the storm has failed", i);
	return storm->rounds[i];
}

void storm_await(long rounds)
{
	long before[MAX_ACTIVITIES] = {};

	for (int i = 0; i < nr_activities; i++)
		before[i] = rounds_of(i);
	for (int i = 0; i < nr_activities; i++)
		endure_until(rounds_of(i) >= before[i] + rounds);
}

static long all_rounds(void)
{
	long rounds = 0;

	for (int i = 0; i < nr_activities; i++)
		rounds += rounds_of(i);
	return rounds;
}

void storm_await_any(long rounds)
{
	long goal = all_rounds() + rounds;

	endure_until(all_rounds() >= goal);
}

static bool module_is_live(void)
{
	int fd = open("/sys/module/ixstat/initstate", O_RDONLY);
	char state = 0;
	bool live = fd >= 0 && read(fd, &state, 1) == 1 && state == 'l';

	close(fd);
	return live;
}

void storm_give_way(void)
{
	endure_until(!storm->unloading || !module_is_live());
}

void storm_unload(void)
{
	storm->unloading = true;
	endure_until(module_try_unload() != -EWOULDBLOCK);
	storm->unloading = false;
	if (module_is_live())
		die("the module cannot be unloaded");
}

void storm_stop(void)
{
	long rounds = all_rounds();

	storm->stop = true;
	for (int i = 0; i < nr_activities; i++)
		finish(pids[i]);
	let_the_dead_go();
	fprintf(stderr, "# %d activities did %ld rounds\n", nr_activities, rounds);
}

static bool adds_up(int bin, long expected)
{
	struct client *client = client_open();
	struct rows rows, cgroups;
	long seen = 0;
	bool right;

	/* This collection evicts what it must, so that no row moves under the next. */
	dump(client, .kinds = KIND_BIT(META));
	rows = dump(client, .kinds = KIND_BIT(CPU) | KIND_BIT(CGROUP) | KIND_BIT(MOUNT));
	cgroups = of_kind(rows, CGROUP);
	for (long i = 0; i < cgroups.count; i++)
		seen += cgroups.at[i]->sizes[WRITE_SIZES][bin];
	if (seen != expected)
		fprintf(stderr, "# the cgroups hold %ld of %ld writes\n", seen, expected);
	right = cgroups_add_up(rows) && seen == expected;
	rows_free(rows);
	client_close(client);
	return right;
}

bool storm_adds_up(void)
{
	return storm->writes && adds_up(STORM_BIN, storm->writes);
}

static void freeze(const char *name, bool frozen)
{
	const char *directory = cgroup_directory(name);

	write_file(text("%s/cgroup.freeze", directory), frozen ? "1" : "0");
	endure_until(read_number(text("%s/cgroup.events", directory), "frozen") == frozen);
}

void storm_freeze(bool frozen)
{
	freeze(STORM_CGROUP, frozen);
	freeze(QUOTA_CGROUP, frozen);
}

bool storm_spot_check(long times)
{
	bool right;
	pid_t pid;

	in_child(pid)
		write_into_bin(SPOT_BIN, SPOT_WRITES);
	finish(pid);
	storm_freeze(true);
	right = adds_up(SPOT_BIN, times * SPOT_WRITES);
	storm_freeze(false);
	return right;
}
