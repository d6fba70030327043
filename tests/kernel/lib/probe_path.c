// SPDX-License-Identifier: GPL-2.0-only
/* A child tries each path first, so that no test can pass on the quick path by mistake. */
#include <sys/syscall.h>

#include "netlink.h"
#include "probe_path.h"
#include "trace.h"
#include "work.h"

static void write_once_in_a_child(void)
{
	pid_t pid;

	in_child(pid)
		small_writes(1);
	finish(pid);
}

static void be_watched(void)
{
	struct client *client = client_open();
	struct rows calls;

	if (client_watch(client, getpid()))
		die("cannot watch: %s", client->complaint);
	write_once_in_a_child();
	calls = of_kind(dump(client, .kinds = KIND_BIT(SYSCALL)), SYSCALL);
	if (sum(where(calls, NR, SYS_pwrite64), SYSCL) != 1)
		die("a child is not watched");
}

/* Nobody reads the trace after this. A full buffer loses calls, but the path stays the same. */
static void be_traced(void)
{
	struct trace *trace = trace_open();

	trace_join(trace);
	write_once_in_a_child();
	await((trace_read(trace), calls_on(trace, IXSTAT_OP_PWRITE, "/data").count));
}

void take_probe_path(enum probe_path path)
{
	if (path == PATH_WATCHED)
		be_watched();
	if (path == PATH_TRACED)
		be_traced();
}
