// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs ixstat on the fake module's random workload, with a fake clock, host and users, so
 * that what it prints live can be compared with what it prints from a recording. Sleeping
 * takes no time. These variables set it up, and most are in seconds since the first load:
 *
 *   START    when the program starts         THREADS  that never exit (10)
 *   UNLOAD   the module goes for 3 seconds   CALM     if set, nothing is born or exits
 *   SIGINT, SIGKILL  that signal comes       EPOCH    the wall clock at the first load
 *   STEP     the wall clock goes back 100 s  SEED     another one stands for another boot
 *   NODE, MACHINE  as uname gives them       BLIND    "uring" or "syscalls" goes uncounted
 *   FAIL     for 3 seconds, each read fails after 20 rows
 */
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "fake/module.h"
#include "lib/clock.h"
#include "source/source.h"
#include "wrap.h"

#define BOOT_NS		(500 * NS_PER_SECOND)
#define DEFAULT_EPOCH	1798761600	/* 2027-01-01 00:00 UTC */
#define AWAY		3
#define NEVER		(UINT64_MAX / 2)

static uint64_t elapsed_ns, second;

static uint64_t setting(const char *name, uint64_t otherwise)
{
	const char *value = getenv(name);

	return value ? strtoull(value, NULL, 10) : otherwise;
}

static void load(void)
{
	random_load(BOOT_NS + second * NS_PER_SECOND, (struct random_workload){
		.seed = setting("SEED", 0) + second,
		.threads = setting("THREADS", 10),
		.churn = !getenv("CALM"),
		.blind_spot = getenv("BLIND"),
	});
}

static void pass_until(uint64_t until_ns)
{
	while (second < until_ns / NS_PER_SECOND) {
		if (++second == setting("UNLOAD", NEVER) + AWAY)
			load();
		random_tick(BOOT_NS + second * NS_PER_SECOND);
	}
	elapsed_ns = until_ns;
}

/* It wakes a little late, by an amount that depends only on the second. */
static void wake_in(uint64_t seconds)
{
	pass_until(seconds * NS_PER_SECOND + NS_PER_SECOND / 4 + seconds * 7919 % 1000 * 1000);
}

static void before_read(void)
{
	fake.absent = second - setting("UNLOAD", NEVER) < AWAY;
	fake.fails_after = second - setting("FAIL", NEVER) < AWAY ? 20 : 0;
	fake.meta.time_ns = BOOT_NS + elapsed_ns;
}

static __attribute__((constructor)) void start(void)
{
	fake.before_read = before_read;
	load();
	wake_in(setting("START", 0));
}

WRAP(void, node_measure, struct node_facts *node)
{
	*node = (struct node_facts){ 3, 4096, 2000, 5000, 700, 1500, .mitigations = "Meltdown: PTI" };
}

WRAP(bool, sleep_until, uint64_t deadline_ns)
{
	uint64_t until_ns = deadline_ns - BOOT_NS, stop = setting("SIGINT", setting("SIGKILL", NEVER));

	if (until_ns / NS_PER_SECOND >= stop) {
		pass_until(stop * NS_PER_SECOND + NS_PER_SECOND / 8);
		raise(getenv("SIGINT") ? SIGINT : SIGKILL);
		return false;
	}
	wake_in(until_ns / NS_PER_SECOND);
	return true;
}

WRAP(int, clock_gettime, clockid_t clock, struct timespec *time)
{
	uint64_t epoch = setting("EPOCH", DEFAULT_EPOCH) - (second < setting("STEP", NEVER) ? 0 : 100);
	uint64_t ns = elapsed_ns + (clock == CLOCK_REALTIME ? epoch * NS_PER_SECOND : BOOT_NS);

	*time = (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
	return 0;
}

WRAP(int, uname, struct utsname *node)
{
	strcpy(node->nodename, getenv("NODE") ?: "node7");
	strcpy(node->machine, getenv("MACHINE") ?: "x86_64");
	strcpy(node->release, "6.12.0");
	return 0;
}

/* The third user has no name. */
static struct passwd accounts[] = {
	{ .pw_name = "admin", .pw_uid = 0 },
	{ .pw_name = "ann", .pw_uid = 1000 },
	{ .pw_name = "root", .pw_uid = 1001 },
};

WRAP(struct passwd *, getpwuid, uid_t uid)
{
	for (size_t i = 0; i < ARRAY_SIZE(accounts); i++)
		if (accounts[i].pw_uid == uid)
			return &accounts[i];
	return NULL;
}

WRAP(struct passwd *, getpwnam, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(accounts); i++)
		if (!strcmp(accounts[i].pw_name, name))
			return &accounts[i];
	return NULL;
}

WRAP(int, fdatasync, int fd UNUSED)
{
	return 0;
}
