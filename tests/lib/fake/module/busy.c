// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs ixstat on the fake module, with $JOBS jobs and some with odd names. The first makes a
 * million stats a second on /scratch, by the real clock. With $FORKS, that many short
 * processes are listed for as long as the file $FORKS_FILE exists.
 */
#include <stdio.h>
#include <unistd.h>

#include "fake/module.h"
#include "lib/clock.h"

static uint32_t nr_forks;
static uint64_t forked_ns;

static void put_forks(struct ledger *ledger, uint32_t kinds, uint64_t since_ns)
{
	struct row row = {
		.label = { .cgroup = 1, .exited = 1, .comm = "forked" },
		.counts = { .measured = BIT(IXSTAT_INTR) - 1, .sizes[WRITE_SIZES][1] = 1, .of = {
			[IXSTAT_CSW] = 1, [IXSTAT_SYSCL] = 1, [IXSTAT_WAKEUPS] = 2, [IXSTAT_WRITES] = 1,
			[IXSTAT_WRITE_BYTES] = 1, [IXSTAT_SYS_NS] = 250000, [IXSTAT_LAT_NS] = 40000,
		} },
	};
	uint32_t count = forked_ns > since_ns ? nr_forks : 0;

	for (row.label.kind = IXSTAT_KIND_TASK; kind_is_task(row.label.kind); row.label.kind++) {
		for (uint32_t n = 0; (kinds & BIT(row.label.kind)) && n < count; n++) {
			row.label.pid = 1000 + n;
			row.label.serial = 100000 + n;
			ledger_put(ledger, &row);
		}
	}
}

static void follow_forks(void)
{
	bool listed = nr_forks && !access(getenv("FORKS_FILE") ?: "", F_OK);

	if (listed && !forked_ns)
		forked_ns = fake.meta.time_ns + 1;
	if (!listed && forked_ns) {
		fake.meta.expired += 2 * (uint64_t)nr_forks;
		forked_ns = 0;
	}
}

static void work(void)
{
	static uint64_t last_ns;
	uint64_t now_ns = monotonic_ns(), passed_ns = last_ns ? now_ns - last_ns : 0;

	fake.meta.time_ns += passed_ns;
	job_do(fake.rows.items[0], true, ON_SCRATCH, WORK(STATS, 1 + passed_ns / 1000));
	last_ns = now_ns;
	follow_forks();
	fake.meta.time_ns++;
}

static __attribute__((constructor)) void start(void)
{
	static const char *const odd[] = {
		"/a) R 1 (b", "/x\ny", "/q\"\\,", "/\033[2J", "/caf\xc3", "/caf\\xc3", "/\xed\xa0\x80",
		"/caf\xc3\xa9",
	};
	char path[64];

	jobs_load();
	for (int number = 1; number <= atoi(getenv("JOBS") ?: "1"); number++) {
		snprintf(path, sizeof(path), "/slurm/uid_0/job_%d", number);
		job_do(job_start(path, 0), false, ON_HOME, WORK(USR_NS, 1000000050));
	}
	for (size_t i = 0; i < ARRAY_SIZE(odd); i++)
		job_do(job_start(odd[i], 0), false, ON_TMP, WORK(OPENS, 1));
	nr_forks = atoi(getenv("FORKS") ?: "0");
	fake.before_read = work;
	fake.put_more = put_forks;
}
