// SPDX-License-Identifier: GPL-2.0-only
/* The random workload. */
#include <string.h>

#include "fake/module.h"
#include "lib/intern.h"

#define KEEP_NS		(25 * NS_PER_SECOND)
#define NEVER		UINT64_MAX
#define CPUS		3
#define TASK_COUNTERS	(BIT(IXSTAT_INTR) - 1 - BIT(IXSTAT_SRW))

static struct random_workload workload;
static uint64_t tick, serial;
static unsigned short state[3];
static struct fake_row *cpus[CPUS], *calls[3], *job;

static uint64_t below(uint64_t limit)
{
	return nrand48(state) % limit;
}

static bool is_blind_to(const char *what)
{
	return workload.blind_spot && !strcmp(workload.blind_spot, what);
}

static struct fake_row *new_row(struct label label, uint64_t measured, uint64_t last_tick)
{
	struct fake_row *row;

	if (is_blind_to("syscalls"))
		measured &= ~(BIT(IXSTAT_SYSCL) | FILE_CALLS);
	if (is_blind_to("uring") && label.kind != IXSTAT_KIND_CPU)
		measured |= BIT(IXSTAT_UNMEASURED);
	row = fake_add(label, measured);
	row->last_tick = last_tick;
	return row;
}

/* Each has a file system of its own, and all share two device numbers. */
static struct fake_row *new_cgroup(const char *path, uint32_t uid, uint64_t last_tick)
{
	uint64_t id = ++serial;
	struct fake_row *cgroup = new_row((struct label){
		.kind = IXSTAT_KIND_CGROUP, .serial = id, .cgroup = id, .uid = uid, .path = path,
	}, TASK_COUNTERS, last_tick);

	cgroup->mount = new_row((struct label){
		.kind = IXSTAT_KIND_MOUNT, .serial = ++serial, .cgroup = id, .uid = uid, .mounted = 1,
		.dev = uid ? "0:52" : "8:1", .fstype = uid ? "nfs4" : "ext4",
		.fsid = id % 3,
	}, FILE_CALLS | BIT(IXSTAT_SMALL_WRITES) | BIT(IXSTAT_WRITE_BYTES) | BIT(IXSTAT_WAITS) | SLEEPS_BIT,
	   last_tick);
	return cgroup;
}

static struct fake_row *new_task(enum ixstat_kind kind, struct fake_row *parent, const char *comm,
				 uint64_t last_tick)
{
	struct label label = parent->row.label;
	struct fake_row *row;

	label.serial = ++serial;
	label.kind = kind;
	label.path = NULL;
	label.pid = label.pid ?: serial % 30000;
	label.tid = kind == IXSTAT_KIND_TASK ? serial % 30000 : 0;
	memset(label.waiting, 0, sizeof(label.waiting));
	strncpy(label.comm, comm, COMM_SIZE - 1);
	row = new_row(label, TASK_COUNTERS, last_tick);
	row->parent = parent;
	return row;
}

static void set_waiting(struct fake_row *task, int wait, uint32_t waiting)
{
	uint32_t change = waiting - task->row.label.waiting[wait];

	for (struct fake_row *row = task; row; row = row->parent)
		fake_change(row)->waiting[wait] += change;
}

static void work(struct fake_row *task)
{
	uint64_t writes = below(3000), misses = below(4) ? 0 : below(900), bin = 1 + below(3) * 6;
	struct counts done = { .of = {
		[IXSTAT_CSW] = 1 + below(50), [IXSTAT_SYSCL] = writes + misses,
		[IXSTAT_WRITES] = writes, [IXSTAT_SMALL_WRITES] = bin < 13 ? writes : 0,
		[IXSTAT_WRITE_BYTES] = writes * bin_lower_edge(bin), [IXSTAT_MISSES] = misses,
		[IXSTAT_USR_NS] = below(50000000), [IXSTAT_SYS_NS] = below(9000000),
		[IXSTAT_LAT_NS] = below(100000), [IXSTAT_ERRORS] = misses, [IXSTAT_UNMEASURED] = 1,
		[IXSTAT_WAITS] = misses,
	} };

	done.sizes[WRITE_SIZES][bin] = writes;
	done.sizes[SLEEPS][bin + 4] = misses;
	for (struct fake_row *row = task; row; row = row->parent) {
		fake_count(row, &done);
		if (row->mount)
			fake_count(row->mount, &done);
	}
	fake_count(cpus[below(CPUS - 1)], &done);
	fake_count(calls[below(ARRAY_SIZE(calls))], &done);
	set_waiting(task, WAIT_IO_NS, !below(4));
}

static void start_command(void)
{
	static const char *const names[] = { "cc1", "a) R 1 (b", "x\ny", "=1+1", "\033[2J", "caf\xc3" };
	const char *comm = names[below(ARRAY_SIZE(names))];
	uint64_t last_tick = tick + below(6);

	if (last_tick > job->last_tick)
		last_tick = job->last_tick;
	new_task(IXSTAT_KIND_TASK, new_task(IXSTAT_KIND_PROCESS, job, comm, last_tick), comm,
		 last_tick);
}

static void churn(void)
{
	if (!job || job->last_tick < tick)
		job = new_cgroup(intern_printf("/slurm/uid_7/job_%ju/step_0", (uintmax_t)tick),
				 1000 + below(3), tick + 3 + below(12));
	if (below(3))
		start_command();
	if (tick % 17 == 0)
		fake_change(cpus[CPUS - 1])->online ^= 1;
}

static void find_mount(struct filesystem *filesystem)
{
	if (!filesystem->gone)
		filesystem->mount = intern_printf("/mnt/%s\t%ju", filesystem->type,
						  (uintmax_t)filesystem->fsid);
	filesystem->mntns = filesystem->fsid == 2 ? 4026532000 : 0;
}

void random_load(uint64_t time_ns, struct random_workload wanted)
{
	static const int parked_in[] = { WAIT_LCK_NS, WAIT_IPC_NS, WAIT_SLP_NS };
	struct fake_row *daemon;

	workload = wanted;
	memcpy(state, (unsigned short[]){ workload.seed, 2, 3 }, sizeof(state));
	fake_load((struct meta){
		.time_ns = time_ns, .load_id = 1000 + workload.seed, .load_ns = time_ns,
		.small_bytes = 4096,
	});
	fake.find_mount = find_mount;
	tick = 0;
	serial = 0;
	job = NULL;

	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		cpus[cpu] = new_row((struct label){ .kind = IXSTAT_KIND_CPU, .cpu = cpu, .online = 1 },
				    BIT(IXSTAT_READ_BYTES) - 1, NEVER);
	for (uint32_t nr = 0; nr < ARRAY_SIZE(calls); nr++)
		calls[nr] = new_row((struct label){ .kind = IXSTAT_KIND_SYSCALL, .abi = 64, .nr = nr },
				    BIT(IXSTAT_SYSCL) | BIT(IXSTAT_ERRORS), NEVER);
	daemon = new_task(IXSTAT_KIND_PROCESS, new_cgroup("/site/queue-night/db.service", 0, NEVER),
			  "db", NEVER);
	for (unsigned int i = 0; i < workload.threads; i++)
		set_waiting(new_task(IXSTAT_KIND_TASK, daemon, i % 10 ? "parked" : "busy", NEVER),
			    parked_in[i % ARRAY_SIZE(parked_in)], i % 10 != 0);
}

static void step(struct fake_row *row)
{
	struct label *label = &row->row.label;

	if (label->kind == IXSTAT_KIND_TASK && !label->exited && strcmp(label->comm, "parked") != 0)
		work(row);
	if (row->last_tick != tick)
		return;
	if (label->kind == IXSTAT_KIND_TASK)
		set_waiting(row, WAIT_IO_NS, 0);
	fake_change(row)->exited = 1;
	label->mounted = 0;
}

void random_tick(uint64_t time_ns)
{
	struct fake_row *row;

	fake.meta.time_ns = time_ns;
	tick++;
	if (workload.churn)
		churn();
	list_for_each(row, &fake.rows)
		step(row);
	fake_expire(KEEP_NS);
}
