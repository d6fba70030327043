// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

#include "collect.h"
#include "cpu.h"
#include "reserve.h"
#include "spill.h"
#include "subscribers.h"
#include "table.h"

/* All three are under ixs_table_lock. */
static LIST_HEAD(events);	/* taken from the probes, not yet handled */
static LIST_HEAD(tallies);	/* begun and not ended */
static LIST_HEAD(watched);	/* cgroups, and processes with no living tally */

static struct ixs_row *find_or_create(enum ixstat_kind kind, const struct ixs_identity *key)
{
	struct ixs_row *row = ixs_row_find(key);

	if (row)
		return row;
	row = ixs_row_create(kind, key);
	if (!row) {
		ixs_table_stats.overflowed++;
		return NULL;
	}
	list_add_tail(&row->link, &watched);
	ixs_row_touch(row);
	return row;
}

static struct ixs_row *cgroup_row(const struct ixs_identity *identity)
{
	struct ixs_identity key = { .cgroup = identity->cgroup, .owner = identity->owner };
	struct ixs_row *row = key.cgroup ? find_or_create(IXSTAT_KIND_CGROUP, &key) : NULL;

	return row ?: ixs_row_remainder(key.owner);
}

/* May return NULL. @comm names a new row. */
static struct ixs_row *process_row(const struct ixs_identity *identity, const char *comm)
{
	struct ixs_identity key = { .pid = identity->pid, .owner = identity->owner };
	struct ixs_row *row = key.pid ? find_or_create(IXSTAT_KIND_PROCESS, &key) : NULL;

	if (row) {
		row->cgroup_id = identity->cgroup->id;
		if (!row->comm[0])
			memcpy(row->comm, comm, TASK_COMM_LEN);
	}
	return row;
}

static void mark_exited(struct ixs_row *row)
{
	row->exited = true;
	ixs_row_touch(row);
}

/* The process lives on, so whatever it does from now on starts a new row. */
static void disown(struct ixs_row *process)
{
	mark_exited(process);
	hlist_del_init(&process->hash);
}

static void take_comm(struct ixs_tally *tally)
{
	ixs_tally_take_comm(tally, tally->task_row->comm);
	if (tally->process_row && tally->identity.tid == tally->identity.pid)
		memcpy(tally->process_row->comm, tally->task_row->comm, TASK_COMM_LEN);
}

static void task_exited(struct ixs_tally *tally)
{
	struct ixs_row *process = tally->process_row;

	if (tally->task_row->exited)
		return;
	mark_exited(tally->task_row);
	if (process && !--process->living)
		list_add_tail(&process->link, &watched);
}

/* The task's row is its tally as last seen, so the difference is what is new. */
static void harvest(struct ixs_tally *tally)
{
	struct ixs_row *task = tally->task_row, *cgroup = tally->cgroup_row;
	struct ixs_row *process = tally->process_row;
	unsigned int i;

	if (READ_ONCE(tally->renamed))
		take_comm(tally);
	if (READ_ONCE(tally->exited))
		task_exited(tally);
	for (i = 0; i < IXS_NR_SLOTS; i++) {
		u64 more = READ_ONCE(tally->counts.slots[i]) - task->counts.slots[i];

		if (likely(!more))
			continue;
		task->counts.slots[i] += more;
		cgroup->counts.slots[i] += more;
		if (process)
			process->counts.slots[i] += more;
	}
	ixs_row_touch(task);
	ixs_row_touch(cgroup);
	if (process)
		ixs_row_touch(process);
}

static void release(struct ixs_tally *tally)
{
	tally->cgroup_row->users--;
	list_del(&tally->link);
	ixs_tally_free(tally);
}

/* The task has moved or has a new tid. Its earlier counts stay in the old cgroup. */
static void take_over(struct ixs_tally *tally, struct ixs_tally *predecessor)
{
	struct ixs_row *task = predecessor->task_row;

	harvest(predecessor);
	tally->task_row = task;
	tally->process_row = predecessor->process_row;
	if (tally->process_row)
		tally->process_row->cgroup_id = tally->identity.cgroup->id;
	put_pid(task->identity.tid);
	task->identity.tid = get_pid(tally->identity.tid);
	release(predecessor);
}

static bool start_rows(struct ixs_tally *tally)
{
	struct ixs_identity key = tally->identity;
	struct ixs_row *process;

	/* Tallies and task rows have one cap, so only memory can be short. */
	key.cgroup = NULL;
	tally->task_row = ixs_row_create(IXSTAT_KIND_TASK, &key);
	if (!tally->task_row)
		return false;

	process = process_row(&tally->identity, tally->leader_comm);
	if (process) {
		ixs_row_revive(process);
		list_del_init(&process->link);
		process->users++;
		process->living++;
	}
	tally->process_row = process;
	return true;
}

static bool began(struct ixs_tally *tally)
{
	struct ixs_row *cgroup;

	if (tally->predecessor)
		take_over(tally, tally->predecessor);
	else if (!start_rows(tally))
		return false;

	cgroup = cgroup_row(&tally->identity);
	if (cgroup->share) {
		ixs_row_revive(cgroup);
		list_add_tail(&cgroup->link, &watched);
	}
	cgroup->users++;
	tally->cgroup_row = cgroup;
	tally->task_row->cgroup_id = tally->identity.cgroup->id;
	take_comm(tally);
	ixs_row_touch(tally->task_row);
	list_add_tail(&tally->link, &tallies);
	return true;
}

static void ended(struct ixs_tally *tally)
{
	struct ixs_row *process = tally->process_row;

	harvest(tally);
	task_exited(tally);
	ixs_row_retire(tally->task_row);
	if (process) {
		process->users--;
		if (tally->ended.type == IXS_CHANGED_OWNER && !process->living)
			disown(process);
	}
	release(tally);
}

/* What memory is too short to handle now keeps its place in the queue. */
static void handle_events(void)
{
	struct ixs_event *event, *next;

	ixs_tally_take_events(&events);
	list_for_each_entry_safe(event, next, &events, link) {
		if (event->type == IXS_BEGAN && !began(container_of(event, struct ixs_tally, began)))
			return;
		list_del(&event->link);
		if (event->type != IXS_BEGAN)
			ended(container_of(event, struct ixs_tally, ended));
		cond_resched();
	}
}

static void harvest_those_that_ran(void)
{
	struct ixs_tally *tally;

	list_for_each_entry(tally, &tallies, link) {
		u64 turns = smp_load_acquire(&tally->turns);	/* see ixs_cpu_leave() */

		if (turns == tally->turns_seen && !(turns & 1) && !READ_ONCE(tally->renamed))
			continue;
		tally->turns_seen = turns;
		harvest(tally);
		cond_resched();
	}
}

static void add_spill(const struct ixs_identity *identity, const char *comm,
		      const struct ixs_counts *counts)
{
	struct ixs_row *process = process_row(identity, comm);

	if (process) {
		memcpy(process->comm, comm, TASK_COMM_LEN);
		ixs_row_add(process, counts);
	}
	ixs_row_add(cgroup_row(identity), counts);
}

static void take_in(void)
{
	handle_events();
	ixs_cpus_drain_loans();
	ixs_spills_collect(add_spill);
}

/* It may have threads that have no tally, so ask the kernel. */
static void check_process(struct ixs_row *process)
{
	struct task_struct *leader;

	rcu_read_lock();
	leader = pid_task(process->identity.pid, PIDTYPE_TGID);
	if (!leader || !atomic_read(&leader->signal->live)) {
		mark_exited(process);
	} else {
		task_lock(leader);
		preempt_disable();
		if (leader->mm && !uid_eq(ixs_owner_of(leader), process->identity.owner))
			disown(process);
		preempt_enable();
		task_unlock(leader);
	}
	rcu_read_unlock();
}

static bool notice_endings(void)
{
	struct ixs_row *row;
	bool any = false;

	list_for_each_entry(row, &watched, link) {
		if (row->exited)
			continue;
		if (row->kind == IXSTAT_KIND_PROCESS)
			check_process(row);
		else if (READ_ONCE(row->identity.cgroup->flags) & KERNFS_REMOVING)
			mark_exited(row);
		any |= row->exited;
		cond_resched();
	}
	return any;
}

static void retire_ended(void)
{
	struct ixs_row *row, *next;

	list_for_each_entry_safe(row, next, &watched, link) {
		if (!row->exited || row->users)
			continue;
		if (row->kind == IXSTAT_KIND_PROCESS)
			ixs_subscribers_announce(row);
		ixs_row_retire(row);
		cond_resched();
	}
}

static void copy_cpus(void)
{
	struct ixs_row *row;
	unsigned int i;

	for (row = ixs_row_from(IXSTAT_KIND_CPU, 0); row; row = ixs_row_next(row)) {
		struct ixs_cpu *cpu = per_cpu_ptr(ixs_cpus, row->cpu);

		for (i = 0; i < IXSTAT_NR_COUNTERS; i++)
			row->counts.of[i] = READ_ONCE(cpu->counts[i]);
		row->exited = !cpu_online(row->cpu);
		/* A CPU that has left keeps its row, or the rows would not add up. */
		if (!row->exited || row->changed_ns || row->counts.of[IXSTAT_CSW])
			ixs_row_touch(row);
	}
}

/* Only a reader needs the counts of living tasks, so only it pays for them. */
static void collect(bool for_reader)
{
	lockdep_assert_held(&ixs_table_lock);
	ixs_table_stats.now_ns = max(ktime_get_boottime_ns(), ixs_table_stats.now_ns + 1);

	take_in();
	/* While the queue is stuck, more blocks would only make it longer. */
	if (list_empty(&events) && !ixs_reserve_fill() && ixs_tally_adopt_missed()) {
		ixs_cpus_recall_loans();
		handle_events();
	}
	if (for_reader) {
		copy_cpus();
		harvest_those_that_ran();
	}
	/* What has ended did all its counting before we noticed: take in the last of it. */
	if (notice_endings())
		take_in();
	retire_ended();
}

void ixs_collect(void)
{
	collect(true);
}

static void on_request(struct work_struct *work)
{
	mutex_lock(&ixs_table_lock);
	collect(false);
	mutex_unlock(&ixs_table_lock);
}

static struct workqueue_struct *workqueue;
static DECLARE_WORK(now_work, on_request);
static DECLARE_DELAYED_WORK(soon_work, on_request);

/* Calls and switches use up the reserve too, and may not ask for more. */
static void on_tick(struct work_struct *work)
{
	mutex_lock(&ixs_table_lock);
	collect(false);
	ixs_tables_expire();
	ixs_subscribers_prune();
	mutex_unlock(&ixs_table_lock);
	queue_delayed_work(workqueue, to_delayed_work(work), round_jiffies_relative(HZ));
}

static DECLARE_DELAYED_WORK(tick_work, on_tick);

void ixs_collect_now(void)
{
	queue_work(workqueue, &now_work);
}

/* The delay lets the task make its last switch, and exits share a collection. */
void ixs_collect_soon(void)
{
	queue_delayed_work(workqueue, &soon_work, msecs_to_jiffies(20));
}

/* Before the probes attach. On failure too, the caller frees the collector. */
int ixs_collector_init(void)
{
	workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 1);
	if (!workqueue)
		return -ENOMEM;
	return ixs_cpus_init() ?: ixs_tables_init() ?: ixs_reserve_fill();
}

/* After the probes attach, so that no task dies unseen. */
void ixs_collector_start(void)
{
	mutex_lock(&ixs_table_lock);
	ixs_tally_adopt_existing();
	ixs_cpus_recall_loans();
	mutex_unlock(&ixs_table_lock);
	queue_delayed_work(workqueue, &tick_work, 0);
}

static void discard_spill(const struct ixs_identity *identity, const char *comm,
			  const struct ixs_counts *counts)
{
}

/* After the probes and the readers are gone. */
void ixs_collector_free(void)
{
	struct ixs_event *event, *next;

	if (!workqueue)
		return;
	cancel_delayed_work_sync(&tick_work);
	cancel_delayed_work_sync(&soon_work);
	destroy_workqueue(workqueue);

	ixs_tally_end_all();
	ixs_tally_take_events(&events);
	list_for_each_entry_safe(event, next, &events, link) {
		struct ixs_tally *done = container_of(event, struct ixs_tally, ended);

		if (event->type == IXS_BEGAN)
			done = container_of(event, struct ixs_tally, began)->predecessor;
		if (done)
			ixs_tally_free(done);
		cond_resched();
	}
	if (ixs_cpus)
		ixs_cpus_free();
	ixs_spills_collect(discard_spill);
	ixs_tables_free();
	ixs_reserve_free();
}
