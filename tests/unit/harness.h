/* SPDX-License-Identifier: GPL-2.0-only */
/* What every test program includes. Each test runs in a process of its own. */
#ifndef IXSTAT_HARNESS_H
#define IXSTAT_HARNESS_H

#include <kselftest_harness.h>

#include "helpers.h"

/* Only for a hang: sanitized code on a busy machine is slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	600

static pid_t harness;

/* The harness would take status 0 for a pass, and a usage error's 2 for an expected failure. */
static void fail_a_test_that_exits(void)
{
	if (getpid() != harness)
		_exit(KSFT_FAIL);
}

int main(int argc, char **argv)
{
	harness = getpid();
	if (atexit(fail_a_test_that_exits))
		return KSFT_FAIL;
	return test_harness_run(argc, argv);
}

#endif
