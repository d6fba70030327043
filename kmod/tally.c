// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "reserve.h"
#include "tally.h"

static_assert(sizeof(struct ixs_tally) <= IXS_BLOCK_SIZE);

/*
 * Protects changes to all that follows. It nests inside the run-queue lock, so
 * nothing may be woken under it.
 */
static DEFINE_RAW_SPINLOCK(tally_lock);
struct hlist_head ixs_tally_hash[1 << IXS_TALLY_HASH_BITS];
static LIST_HEAD(queue);
static unsigned int nr_tallies;

/* Tasks that were refused a tally, and whether any may still be without one. */
static atomic64_t nr_untracked;
static bool some_missed;

static bool has_room(void)
{
	return READ_ONCE(nr_tallies) < ixs_params.max_tasks && ixs_reserve_above(IXS_FLOOR_TASK);
}

static void note_missed(void)
{
	atomic64_inc(&nr_untracked);
	WRITE_ONCE(some_missed, true);
}

static struct ixs_tally *begin(struct task_struct *task, const struct ixs_identity *identity)
{
	struct ixs_tally *tally;

	lockdep_assert_held(&tally_lock);
	if (nr_tallies >= ixs_params.max_tasks)
		return NULL;
	tally = ixs_reserve_take(IXS_FLOOR_TASK);
	if (!tally)
		return NULL;

	tally->task = task;
	tally->identity = *identity;
	ixs_identity_get(identity);
	tally->nr_migrations = task->se.nr_migrations;
	memcpy(tally->comm, task->comm, TASK_COMM_LEN - 1);
	memcpy(tally->leader_comm, task->group_leader->comm, TASK_COMM_LEN - 1);
	tally->began.type = IXS_BEGAN;
	list_add_tail(&tally->began.link, &queue);
	hlist_add_head_rcu(&tally->hash, ixs_tally_bucket(task));
	WRITE_ONCE(nr_tallies, nr_tallies + 1);
	return tally;
}

static void unhash(struct ixs_tally *tally)
{
	lockdep_assert_held(&tally_lock);
	hlist_del_rcu(&tally->hash);
	WRITE_ONCE(nr_tallies, nr_tallies - 1);
}

static void queue_end(struct ixs_tally *tally, int why)
{
	lockdep_assert_held(&tally_lock);
	tally->ended.type = why;
	list_add_tail(&tally->ended.link, &queue);
}

/* Returns the task's tally, which it begins if there is none and there is room. */
struct ixs_tally *ixs_tally_adopt(struct task_struct *task)
{
	struct ixs_identity identity;
	struct ixs_tally *tally = ixs_tally_find(task);
	unsigned long flags;

	if (tally || !has_room())
		return tally;

	ixs_identity_read(&identity, task);
	raw_spin_lock_irqsave(&tally_lock, flags);
	tally = ixs_tally_find(task);
	/* Death takes this lock too, so a task not yet exiting will be seen to die. */
	if (!tally && !(READ_ONCE(task->flags) & PF_EXITING) && identity.pid)
		tally = begin(task, &identity);
	raw_spin_unlock_irqrestore(&tally_lock, flags);
	return tally;
}

/*
 * Returns the tally for the task's identity as it is now: the same one, a new
 * one, or NULL. Called on the task's CPU, between two turns of @tally.
 */
struct ixs_tally *ixs_tally_update(struct ixs_tally *tally, struct task_struct *task)
{
	struct ixs_identity now;
	struct ixs_tally *next;
	unsigned long flags;
	bool same_owner;

	/* Exit takes the mm away, which must not look like a change of owner. */
	if (task->flags & PF_EXITING)
		return tally;

	ixs_identity_read(&now, task);
	if (ixs_identity_equal(&now, &tally->identity)) {
		tally->identity.dumpable = now.dumpable;
		return tally;
	}
	same_owner = uid_eq(now.owner, tally->identity.owner);

	raw_spin_lock_irqsave(&tally_lock, flags);
	unhash(tally);
	if (!same_owner)
		queue_end(tally, IXS_CHANGED_OWNER);
	next = begin(task, &now);
	if (next) {
		next->nr_migrations = tally->nr_migrations;
	} else {
		note_missed();
		if (same_owner)
			queue_end(tally, IXS_DIED);
	}
	if (next && same_owner) {
		next->predecessor = tally;
		next->counts = tally->counts;
	}
	raw_spin_unlock_irqrestore(&tally_lock, flags);
	return next;
}

void ixs_tally_birth(struct task_struct *task)
{
	if (!ixs_tally_adopt(task))
		note_missed();
}

/* At the task's last switch, after which its address may be used again. */
void ixs_tally_death(struct task_struct *task)
{
	struct ixs_tally *tally;
	unsigned long flags;

	raw_spin_lock_irqsave(&tally_lock, flags);
	tally = ixs_tally_find(task);
	if (tally) {
		unhash(tally);
		queue_end(tally, IXS_DIED);
	}
	raw_spin_unlock_irqrestore(&tally_lock, flags);
}

void ixs_tally_rename(struct task_struct *task, const char *comm)
{
	struct ixs_tally *tally;
	unsigned long flags;

	raw_spin_lock_irqsave(&tally_lock, flags);
	tally = ixs_tally_find(task);
	if (tally) {
		strscpy_pad(tally->comm, comm, TASK_COMM_LEN);
		WRITE_ONCE(tally->renamed, true);
	}
	raw_spin_unlock_irqrestore(&tally_lock, flags);
}

/* Returns whether the task has a tally now, or is past needing one. */
static bool adopt_other(struct task_struct *task)
{
	bool settled;

	preempt_disable();
	settled = ixs_tally_find(task);
	preempt_enable();
	if (settled)
		return true;

	task_lock(task);
	preempt_disable();
	settled = ixs_tally_adopt(task) || (READ_ONCE(task->flags) & PF_EXITING);
	preempt_enable();
	task_unlock(task);
	return settled;
}

/* Gives tallies to as many tasks as there is room for. Returns how many are left. */
static unsigned int adopt_all(void)
{
	struct task_struct *process, *task;
	unsigned int left = 0;

	rcu_read_lock();
	for_each_process_thread(process, task)
		left += !adopt_other(task);
	rcu_read_unlock();
	return left;
}

/* The walk cannot allocate, so it takes one round for each reserve's worth. */
static unsigned int adopt_in_rounds(void)
{
	unsigned int left = UINT_MAX, before;

	do {
		before = left;
		left = adopt_all();
		cond_resched();
	} while (left && left < before && !ixs_reserve_fill() && has_room());

	if (left)
		WRITE_ONCE(some_missed, true);
	return left;
}

void ixs_tally_adopt_existing(void)
{
	atomic64_add(adopt_in_rounds(), &nr_untracked);
}

/*
 * A task that runs is adopted at its next switch. This is for those that went
 * to sleep without a tally. Returns whether it looked for any.
 */
bool ixs_tally_adopt_missed(void)
{
	if (!READ_ONCE(some_missed) || !has_room())
		return false;
	smp_store_mb(some_missed, false);	/* so that a miss during the walk is kept */
	adopt_in_rounds();
	return true;
}

u64 ixs_tally_untracked(void)
{
	return atomic64_read(&nr_untracked);
}

void ixs_tally_take_events(struct list_head *events)
{
	raw_spin_lock_irq(&tally_lock);
	list_splice_tail_init(&queue, events);
	raw_spin_unlock_irq(&tally_lock);
}

void ixs_tally_take_comm(struct ixs_tally *tally, char *comm)
{
	raw_spin_lock_irq(&tally_lock);
	memcpy(comm, tally->comm, TASK_COMM_LEN);
	WRITE_ONCE(tally->renamed, false);
	raw_spin_unlock_irq(&tally_lock);
}

void ixs_tally_free(struct ixs_tally *tally)
{
	/* A look-up passing through reads only the hash node and the task. */
	ixs_identity_put(&tally->identity);
	kfree_rcu(tally, rcu);
}

/* At unload, with the probes gone. */
void ixs_tally_end_all(void)
{
	struct ixs_tally *tally;
	struct hlist_node *next;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(ixs_tally_hash); i++)
		hlist_for_each_entry_safe(tally, next, &ixs_tally_hash[i], hash) {
			raw_spin_lock_irq(&tally_lock);
			unhash(tally);
			queue_end(tally, IXS_DIED);
			raw_spin_unlock_irq(&tally_lock);
		}
}
