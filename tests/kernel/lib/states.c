// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "netlink.h"
#include "states.h"
#include "util.h"

long scheduler_ns(void)
{
	char *content, *at;
	long ms, ns;

	usleep(1);	/* the time is that at which we last got a CPU */
	content = read_file("/proc/thread-self/sched");
	at = strstr(content, "se.exec_start");
	if (!at)
		die("/proc/thread-self/sched has no se.exec_start");
	ms = strtol(strchr(at, ':') + 1, &at, 10);
	ns = strtol(at + 1, NULL, 10);
	free(content);
	return ms * (NS_PER_SEC / 1000) + ns;
}

struct timed_rows timed_snapshot(void)
{
	struct client *client = client_open();
	struct timed_rows timed = { .taken.not_before_ns = scheduler_ns() };

	timed.rows = dump(client);
	timed.taken.not_after_ns = scheduler_ns();
	client_close(client);
	return timed;
}

static long time_in(const struct row *row)
{
	return value_of(row, USR_NS) + value_of(row, SYS_NS) + value_of(row, LAT_NS) +
	       value_of(row, LCK_NS) + value_of(row, IO_NS) + value_of(row, FLT_NS) +
	       value_of(row, IPC_NS) + value_of(row, SLP_NS);
}

long time_of(struct rows rows)
{
	long ns = 0;

	for (long i = 0; i < rows.count; i++)
		ns += time_in(rows.at[i]);
	return ns;
}

bool is_time_between(long ns, struct moment from, struct moment to)
{
	long least = to.not_before_ns - from.not_after_ns, most = to.not_after_ns - from.not_before_ns;

	if (ns >= least - least / 100 && ns <= most + most / 100)
		return true;
	fprintf(stderr, "# the states add up to %ld ns, not to between %ld and %ld\n", ns, least, most);
	return false;
}

/* The time of one that runs is behind by as long as its CPU has had no tick. */
static bool is_asleep(const struct row *task)
{
	return value_of(task, WAIT_SINCE_NS) && !value_of(task, LAT_WAITING);
}

bool states_add_up(struct timed_rows before, struct timed_rows after, long fewest)
{
	struct rows old = of_kind(before.rows, TASK), new = of_kind(after.rows, TASK);
	long compared = 0, j = 0;
	bool right = true;

	for (long i = 0; i < old.count; i++) {
		while (j < new.count && value_of(new.at[j], SERIAL) < value_of(old.at[i], SERIAL))
			j++;
		if (j == new.count || value_of(new.at[j], SERIAL) != value_of(old.at[i], SERIAL) ||
		    !is_asleep(old.at[i]) || !is_asleep(new.at[j]))
			continue;
		compared++;
		if (!is_time_between(time_in(new.at[j]) - time_in(old.at[i]), before.taken, after.taken)) {
			fprintf(stderr, "# in %s\n", new.at[j]->name);
			right = false;
		}
	}
	if (compared < fewest)
		fprintf(stderr, "# only %ld threads were asleep in both snapshots\n", compared);
	free(old.at);
	free(new.at);
	return right && compared >= fewest;
}
