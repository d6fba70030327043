// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "lib/intern.h"
#include "world.h"

#define KEEP_TICKS	25
#define NEVER		UINT64_MAX
#define CPUS		3
#define TASK_COUNTERS	(BIT(IXSTAT_INTR) - 1 - BIT(IXSTAT_SRW))

struct life {
	struct row row;
	uint64_t changed_ns;		/* and up to when its waits count */
	uint64_t exit_tick;
	struct life *parent;		/* its counts go there too */
	struct life *mount;
};

const char *world_blind_spot = "";

static struct list lives;
static struct meta meta;
static uint64_t tick, serial, now_ns;
static unsigned short state[3];
static struct life *cpus[CPUS], *calls[3], *remainder_row, *job, *service;
static bool churning;

static uint64_t below(uint64_t limit)
{
	return nrand48(state) % limit;
}

static void wait_until(struct row *row, uint64_t from_ns, uint64_t to_ns)
{
	for (int wait = 0; wait < NR_WAITS; wait++)
		row->counts.of[WAIT_COUNTER(wait)] += row->label.waiting[wait] * (to_ns - from_ns);
}

static struct row *touch(struct life *life)
{
	wait_until(&life->row, life->changed_ns, now_ns);
	life->changed_ns = now_ns;
	return &life->row;
}

static struct life *bear(struct label label, uint64_t measured, uint64_t exit_tick)
{
	struct life *life = must(calloc(1, sizeof(*life)));

	if (!strcmp(world_blind_spot, "syscalls"))
		measured &= ~(BIT(IXSTAT_SYSCL) | FILE_CALLS);
	if (!strcmp(world_blind_spot, "uring") && label.kind != IXSTAT_KIND_CPU)
		measured |= BIT(IXSTAT_UNMEASURED);
	*life = (struct life){ { label, { .measured = measured } }, now_ns, exit_tick, NULL, NULL };
	list_add(&lives, life);
	return life;
}

/* Each has a file system of its own, and all share two device numbers. */
static struct life *new_cgroup(const char *path, uint32_t uid, uint64_t exit_tick)
{
	uint64_t id = ++serial;
	struct life *cgroup = bear((struct label){
		.kind = IXSTAT_KIND_CGROUP, .serial = id, .cgroup = id, .uid = uid, .path = intern(path),
	}, TASK_COUNTERS, exit_tick);

	cgroup->mount = bear((struct label){
		.kind = IXSTAT_KIND_MOUNT, .serial = ++serial, .cgroup = id, .uid = uid, .mounted = 1,
		.dev = intern(uid ? "0:52" : "8:1"), .fstype = intern(uid ? "nfs4" : "ext4"),
		.fsid = id % 3,
	}, FILE_CALLS | BIT(IXSTAT_SMALL_WRITES) | BIT(IXSTAT_WRITE_BYTES), exit_tick);
	return cgroup;
}

static struct life *new_task(enum ixstat_kind kind, struct life *parent, const char *comm,
			     uint64_t exit_tick)
{
	struct label label = parent->row.label;
	struct life *life;

	label.serial = ++serial;
	label.kind = kind;
	label.path = NULL;
	label.pid = label.pid ?: serial % 30000;
	label.tid = kind == IXSTAT_KIND_TASK ? serial % 30000 : 0;
	memset(label.waiting, 0, sizeof(label.waiting));
	strncpy(label.comm, comm, COMM_SIZE - 1);
	life = bear(label, TASK_COUNTERS, exit_tick);
	life->parent = parent;
	return life;
}

static void set_waiting(struct life *task, int wait, uint32_t waiting)
{
	uint32_t change = waiting - task->row.label.waiting[wait];

	for (struct life *life = task; life; life = life->parent)
		touch(life)->label.waiting[wait] += change;
}

static void add(struct life *life, const struct counts *work)
{
	struct counts *counts = &touch(life)->counts;

	for (int i = 0; i < NR_SLOTS; i++)
		if (counts->measured & BIT(i < IXSTAT_NR_COUNTERS ? i : IXSTAT_READ_BYTES))
			counts->slots[i] += work->slots[i];
}

static void work(struct life *task)
{
	uint64_t writes = below(3000), misses = below(4) ? 0 : below(900), bin = 1 + below(3) * 6;
	struct counts done = { .of = {
		[IXSTAT_CSW] = 1 + below(50), [IXSTAT_SYSCL] = writes + misses,
		[IXSTAT_WRITES] = writes, [IXSTAT_SMALL_WRITES] = bin < 13 ? writes : 0,
		[IXSTAT_WRITE_BYTES] = writes * bin_lower_edge(bin), [IXSTAT_MISSES] = misses,
		[IXSTAT_USR_NS] = below(50000000), [IXSTAT_SYS_NS] = below(9000000),
		[IXSTAT_LAT_NS] = below(100000), [IXSTAT_ERRORS] = misses, [IXSTAT_UNMEASURED] = 1,
	} };

	done.sizes[WRITE_SIZES][bin] = writes;
	for (struct life *life = task; life; life = life->parent) {
		add(life, &done);
		if (life->mount)
			add(life->mount, &done);
	}
	add(cpus[below(CPUS - 1)], &done);
	add(calls[below(ARRAY_SIZE(calls))], &done);
	set_waiting(task, WAIT_IO, !below(4));
}

static void start_command(void)
{
	static const char *const names[] = { "cc1", "a) R 1 (b", "x\ny", "=1+1", "\033[2J", "caf\xc3" };
	const char *comm = names[below(ARRAY_SIZE(names))];
	uint64_t exit_tick = tick + below(6);

	if (exit_tick > job->exit_tick)
		exit_tick = job->exit_tick;
	new_task(IXSTAT_KIND_TASK, new_task(IXSTAT_KIND_PROCESS, job, comm, exit_tick), comm,
		 exit_tick);
}

static void churn(void)
{
	if (!job || job->exit_tick < tick)
		job = new_cgroup(intern_printf("/slurm/uid_7/job_%ju/step_0", (uintmax_t)tick),
				 1000 + below(3), tick + 3 + below(12));
	if (below(3))
		start_command();
	if (tick % 17 == 0)
		touch(cpus[CPUS - 1])->label.online ^= 1;
}

void world_load(uint64_t time_ns, unsigned int seed, unsigned int threads, bool with_churn)
{
	struct life *daemon;

	list_free(&lives);
	memcpy(state, (unsigned short[]){ seed, 2, 3 }, sizeof(state));
	meta = (struct meta){ .load_id = 1000 + seed, .load_ns = time_ns, .small_bytes = 4096 };
	now_ns = time_ns;
	tick = 0;
	serial = 0;
	job = NULL;
	churning = with_churn;

	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		cpus[cpu] = bear((struct label){ .kind = IXSTAT_KIND_CPU, .cpu = cpu, .online = 1 },
				 BIT(IXSTAT_READ_BYTES) - 1, NEVER);
	for (uint32_t nr = 0; nr < ARRAY_SIZE(calls); nr++)
		calls[nr] = bear((struct label){ .kind = IXSTAT_KIND_SYSCALL, .abi = 64, .nr = nr },
				 BIT(IXSTAT_SYSCL) | BIT(IXSTAT_ERRORS), NEVER);
	remainder_row = bear((struct label){ .kind = IXSTAT_KIND_CGROUP, .path = intern(OTHER),
					     .exited = 1 }, TASK_COUNTERS, NEVER);
	service = new_cgroup("/site/queue-night/db.service", 0, NEVER);
	daemon = new_task(IXSTAT_KIND_PROCESS, service, "db", NEVER);
	for (unsigned int i = 0; i < threads; i++)
		set_waiting(new_task(IXSTAT_KIND_TASK, daemon, i % 10 ? "parked" : "busy", NEVER),
			    WAIT_LCK, i % 10 != 0);
}

static void live(struct life *life)
{
	struct label *label = &life->row.label;

	if (label->kind == IXSTAT_KIND_TASK && !label->exited && !label->waiting[WAIT_LCK])
		work(life);
	if (life->exit_tick != tick)
		return;
	if (label->kind == IXSTAT_KIND_TASK)
		set_waiting(life, WAIT_IO, 0);
	touch(life)->label.exited = 1;
	label->mounted = 0;
}

void world_tick(uint64_t time_ns)
{
	struct life *life;
	size_t kept = 0;

	now_ns = time_ns;
	tick++;
	if (churning)
		churn();
	list_for_each(life, &lives) {
		live(life);
		if (life->exit_tick == NEVER || tick < life->exit_tick + KEEP_TICKS) {
			lives.items[kept++] = life;
			continue;
		}
		if (life->row.label.kind == IXSTAT_KIND_CGROUP)
			add(remainder_row, &life->row.counts);
		meta.expired++;
		free(life);
	}
	lives.length = kept;
}

static void find_mounts(struct names *names)
{
	struct filesystem *filesystem;

	if (!names->pending.length)
		return;
	list_for_each(filesystem, &names->pending) {
		filesystem->sought = true;
		if (!filesystem->gone)
			filesystem->mount = intern_printf("/mnt/%s\t%ju", filesystem->type,
							  (uintmax_t)filesystem->fsid);
		filesystem->mntns = filesystem->fsid == 2 ? 4026532000 : 0;
	}
	names_confirm(names);
}

void world_read(const struct module *module, struct ledger *ledger, uint64_t time_ns)
{
	uint64_t since_ns = module->whole ? 0 : ledger_since(ledger);
	uint32_t kinds = module->kinds | BIT(IXSTAT_KIND_CGROUP);
	const struct life *life;

	meta.time_ns = time_ns;
	ledger_begin(ledger, &meta, since_ns);
	list_for_each(life, &lives) {
		enum ixstat_kind kind = life->row.label.kind;
		struct row row;

		if (!(kinds & BIT(kind)) || (life->changed_ns <= since_ns && kind != IXSTAT_KIND_CPU))
			continue;
		row = life->row;
		wait_until(&row, life->changed_ns, time_ns);
		ledger_put(ledger, &row);
	}
	find_mounts(&ledger->names);
}
