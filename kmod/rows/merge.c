// SPDX-License-Identifier: GPL-2.0-only
#include "count/cpu.h"
#include "count/delta.h"
#include "count/shared.h"
#include "rows/merge.h"

static struct ixs_event *events;	/* taken from the probes, not yet handled */
static LIST_HEAD(living);		/* the rows of tallies that have begun and not ended */

static struct ixs_row *shared_row(enum ixstat_kind kind, const struct ixs_identity *key)
{
	return (key->cgroup ? ixs_row_get(kind, key) : NULL) ?: ixs_row_remainder(kind, key);
}

static struct ixs_row *cgroup_row(const struct ixs_identity *identity)
{
	struct ixs_identity key = ixs_identity_cgroup(identity);

	return shared_row(IXSTAT_KIND_CGROUP, &key);
}

/* May return NULL. @comm names a new row. */
static struct ixs_row *process_row(const struct ixs_identity *identity, const char *comm)
{
	struct ixs_identity key = {
		.pid = identity->pid,
		.owner = identity->owner,
		.account = identity->account,
	};
	struct ixs_row *row = key.pid ? ixs_row_get(IXSTAT_KIND_PROCESS, &key) : NULL;

	if (row) {
		WRITE_ONCE(row->cgroup_id, ixs_identity_cgroup_id(identity));
		if (!row->comm[0])
			ixs_row_set_comm(row, comm);
	}
	return row;
}

static void touch(struct ixs_row *task)
{
	ixs_row_touch(task);
	ixs_row_touch(task->cgroup);
	if (task->process)
		ixs_row_touch(task->process);
}

static noinline bool raise_bin(struct ixs_row *task, unsigned int bin, u64 count)
{
	u64 more = count - ixs_row_bin(task, bin);

	if ((s64)more <= 0)
		return false;
	ixs_row_add_to_bin(task, bin, more);
	ixs_row_add_to_bin(task->cgroup, bin, more);
	if (task->process)
		ixs_row_add_to_bin(task->process, bin, more);
	return true;
}

/* A task's row is its counts as last seen, so the difference is what is new. */
static __always_inline bool raise(struct ixs_row *task, unsigned int word, u64 count)
{
	u64 more;

	if (word >= IXS_NR_TASK_COUNTERS)
		return count && raise_bin(task, word - IXS_NR_TASK_COUNTERS, count);
	more = count - task->of[word];
	/* The estimate of a wait in progress may have been a little too long. */
	if (likely((s64)more <= 0))
		return false;
	WRITE_ONCE(task->of[word], count);
	ixs_add(&task->cgroup->of[word], more);
	if (task->process)
		ixs_add(&task->process->of[word], more);
	return true;
}

static void count_waiter(struct ixs_row *task, int change)
{
	unsigned int which = task->wait - IXS_FIRST_WAIT;

	if (task->wait == IXS_NO_WAIT)
		return;
	WRITE_ONCE(task->waiting[which], task->waiting[which] + change);
	WRITE_ONCE(task->cgroup->waiting[which], task->cgroup->waiting[which] + change);
	if (task->process)
		WRITE_ONCE(task->process->waiting[which], task->process->waiting[which] + change);
	touch(task);
}

static void set_wait(struct ixs_row *task, u8 wait, u64 so_far_ns)
{
	count_waiter(task, -1);
	WRITE_ONCE(task->wait, wait);
	WRITE_ONCE(task->wait_since_ns, ixs_table_stats.now_ns - so_far_ns);
	count_waiter(task, 1);
}

static void take_comm(struct ixs_row *task)
{
	char comm[TASK_COMM_LEN];

	ixs_tally_take_comm(task->tally, comm);
	ixs_row_set_comm(task, comm);
	if (task->process && task->is_leader)
		ixs_row_set_comm(task->process, comm);
	touch(task);
}

static void task_exited(struct ixs_row *task)
{
	if (task->exited)
		return;
	ixs_row_exited(task);
	if (task->process && !--task->process->living)
		ixs_row_monitor(task->process);
}

static bool raise_with_async(struct ixs_row *task, const u64 *words, struct ixs_async_counts *async)
{
	bool any = false;
	unsigned int i;

	for (i = 0; i < IXS_NR_WORDS; i++)
		any |= raise(task, i, READ_ONCE(words[i]) + atomic64_read(&async->words[i]));
	return any;
}

/* Most words are 0, and passing over them is much of what a short task costs. */
static bool raise_all(struct ixs_row *task, const u64 *words)
{
	bool any = false;
	unsigned int i, j;

	for (i = 0; i < IXS_NR_WORDS % 4; i++)
		any |= raise(task, i, READ_ONCE(words[i]));
	for (; i < IXS_NR_WORDS; i += 4)
		/* A count that is missed now is seen next time. */
		if (unlikely(data_race(words[i] | words[i + 1] | words[i + 2] | words[i + 3])))
			for (j = i; j < i + 4; j++)
				any |= raise(task, j, READ_ONCE(words[j]));
	return any;
}

static void merge(struct ixs_row *task)
{
	struct ixs_tally *tally = task->tally;
	struct ixs_async_counts *async = READ_ONCE(tally->async);
	const u64 *words = tally->counts.words;

	if (READ_ONCE(tally->renamed))
		take_comm(task);
	if (READ_ONCE(tally->exited))
		task_exited(task);
	if (async ? raise_with_async(task, words, async) : raise_all(task, words))
		touch(task);
}

/* For a task that is off its CPU. Waiting on is no change; beginning or ending a wait is. */
static void extend_wait(struct ixs_row *task, u32 switches, u64 now)
{
	struct ixs_tally *tally = task->tally;
	u64 run_delay, queued_at, slept = 0, earlier = 0;
	u8 sleep = READ_ONCE(tally->wait), wait;

	/* Preemption is off, so the task exists for as long as the tally has not ended. */
	if (READ_ONCE(tally->finished))
		return;
	run_delay = READ_ONCE(tally->task->sched_info.run_delay);
	smp_rmb();	/* time moves from the second of these to the first */
	queued_at = task_is_running(tally->task) ? READ_ONCE(tally->task->sched_info.last_queued) : 0;
	if (!queued_at && !sleep)
		return;
	if (sleep) {
		earlier = READ_ONCE(tally->counts.of[sleep]);
		slept = ixs_elapsed(READ_ONCE(tally->wait_began),
				    ixs_wait_clock(now, queued_at, run_delay));
	}
	smp_rmb();	/* pairs with ixs_tally_end_wait() */
	if (READ_ONCE(tally->switches) != switches || READ_ONCE(tally->wait) != sleep)
		return;

	if (sleep)
		raise(task, sleep, earlier + slept);
	if (queued_at)
		raise(task, IXSTAT_LAT_NS, tally->counts.of[IXSTAT_LAT_NS] + run_delay -
		      tally->usage.lat_ns + ixs_elapsed(queued_at, now));
	wait = queued_at ? IXSTAT_LAT_NS : sleep;
	if (wait != task->wait)
		set_wait(task, wait, queued_at ? ixs_elapsed(queued_at, now) : slept);
}

void ixs_merge_living(void)
{
	u64 now = local_clock();
	struct ixs_row *task;

	list_for_each_entry(task, &living, link) {
		struct ixs_tally *tally = task->tally;
		u32 switches = smp_load_acquire(&tally->switches);	/* see ixs_cpu_leave() */

		if (switches != task->switches_seen || (switches & 1) || READ_ONCE(tally->renamed) ||
		    READ_ONCE(tally->async)) {
			if (switches != task->switches_seen)
				set_wait(task, IXS_NO_WAIT, 0);
			task->switches_seen = switches;
			ixs_tally_update_usage(tally);
			merge(task);
			cond_resched();
		}
		if (!(switches & 1)) {
			preempt_disable();
			extend_wait(task, switches, now);
			preempt_enable();
		}
	}
}

/* The task has moved or has a new tid. Its earlier counts stay in the old cgroup. */
static struct ixs_row *take_over(struct ixs_tally *tally)
{
	struct ixs_row *task = tally->predecessor->row;

	set_wait(task, IXS_NO_WAIT, 0);
	merge(task);
	task->cgroup->users--;
	task->switches_seen = 0;
	if (task->process)
		WRITE_ONCE(task->process->cgroup_id, ixs_identity_cgroup_id(&tally->identity));
	ixs_tally_free(tally->predecessor, false);
	return task;
}

static struct ixs_row *start_rows(struct ixs_tally *tally)
{
	struct ixs_identity key = {
		.pid = tally->identity.pid,
		.tid = tally->identity.tid,
		.owner = tally->identity.owner,
		.account = tally->identity.account,
	};
	/* Task rows follow tallies, in order and by the same quota, so only memory can be short. */
	struct ixs_row *task = ixs_row_create(IXSTAT_KIND_TASK, &key);

	if (!task)
		return NULL;
	list_add_tail(&task->link, &living);
	task->process = process_row(&tally->identity, tally->leader_comm);
	if (task->process) {
		ixs_row_unlink(task->process);
		task->process->users++;
		task->process->living++;
	}
	return task;
}

static bool began(struct ixs_tally *tally)
{
	struct ixs_row *task = tally->predecessor ? take_over(tally) : start_rows(tally);

	if (!task)
		return false;
	tally->row = task;
	task->tally = tally;
	WRITE_ONCE(task->is_leader, tally->identity.tid == tally->identity.pid);
	WRITE_ONCE(task->cgroup_id, ixs_identity_cgroup_id(&tally->identity));
	task->cgroup = cgroup_row(&tally->identity);
	task->cgroup->users++;
	if (task->cgroup->retired)
		ixs_row_monitor(task->cgroup);
	take_comm(task);
	return true;
}

static void ended(struct ixs_tally *tally)
{
	struct ixs_row *task = tally->row, *process = task->process;

	set_wait(task, IXS_NO_WAIT, 0);
	merge(task);
	task_exited(task);
	task->cgroup->users--;
	if (process) {
		if (!--process->users)
			ixs_row_ending(process);
		if (tally->ended.type == IXS_CHANGED_OWNER && !process->living)
			ixs_row_disown(process);
	}
	ixs_row_retire(task);
	ixs_tally_free(tally, true);
}

/* Returns false if memory is too short. The event then keeps its place. */
static bool handle_queue(void)
{
	while (events) {
		struct ixs_event *event = events, *next = event->next;

		if (event->type != IXS_BEGAN)
			ended(container_of(event, struct ixs_tally, ended));
		else if (!began(container_of(event, struct ixs_tally, began)))
			return false;
		events = next;
		cond_resched();
	}
	return true;
}

static void add_shared(const struct ixs_identity *identity, const char *comm,
		      const struct ixs_counts *counts)
{
	struct ixs_row *process;

	if (identity->of_mount) {
		ixs_row_add(shared_row(IXSTAT_KIND_MOUNT, identity), counts);
		return;
	}
	process = process_row(identity, comm);
	if (process && comm[0])
		ixs_row_set_comm(process, comm);
	if (process)
		ixs_row_add(process, counts);
	ixs_row_add(cgroup_row(identity), counts);
}

void ixs_merge_events(void)
{
	if (handle_queue()) {
		events = ixs_tally_take_events();
		handle_queue();
	}
	ixs_cpus_drain_fallbacks();
	ixs_deltas_collect(add_shared);
	ixs_shared_collect(add_shared);
}

static void discard_queue(struct ixs_event *event)
{
	while (event) {
		struct ixs_event *next = event->next;

		if (event->type != IXS_BEGAN)
			ixs_tally_free(container_of(event, struct ixs_tally, ended), true);
		else if (container_of(event, struct ixs_tally, began)->predecessor)
			ixs_tally_free(container_of(event, struct ixs_tally, began)->predecessor, false);
		event = next;
		cond_resched();
	}
}

static void discard_shared(const struct ixs_identity *identity, const char *comm,
			  const struct ixs_counts *counts)
{
}

void ixs_merge_discard(void)
{
	ixs_tally_end_all();
	discard_queue(events);
	discard_queue(ixs_tally_take_events());
	ixs_deltas_collect(discard_shared);
	ixs_shared_collect(discard_shared);
}
