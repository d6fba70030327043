// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <signal.h>
#include <time.h>

#include "clock.h"
#include "util.h"

static const int stop_signals[] = { SIGINT, SIGTERM };
static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal __attribute__((unused)))
{
	interrupted = 1;
}

/* Writes restart, so that the report being printed comes out whole. */
void catch_interrupts(void)
{
	struct sigaction action = {
		.sa_handler = on_interrupt,
		.sa_flags = SA_RESTART | SA_RESETHAND,
	};

	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaction(stop_signals[i], &action, NULL);
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

bool sleep_until(uint64_t deadline_ns)
{
	sigset_t stops, before;
	uint64_t now;

	/* Blocked but for the sleep, none can come between the test and it. */
	sigemptyset(&stops);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaddset(&stops, stop_signals[i]);
	sigprocmask(SIG_BLOCK, &stops, &before);
	while (!interrupted && (now = monotonic_ns()) < deadline_ns) {
		struct timespec left = {
			.tv_sec = (time_t)((deadline_ns - now) / NS_PER_SECOND),
			.tv_nsec = (long)((deadline_ns - now) % NS_PER_SECOND),
		};

		ppoll(NULL, 0, &left, &before);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return !interrupted;
}
