// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "cpu.h"
#include "loss.h"
#include "reserve.h"
#include "tally.h"
#include "trace/follow.h"

static_assert(sizeof(struct ixs_tally) <= IXS_BLOCK_SIZE);
static_assert(sizeof(struct ixs_credit) <= IXS_BLOCK_SIZE);

/* A credit has no row to answer for its memory. */
#define MAX_CREDITS	256

/* Protects changes to all that follows. */
DEFINE_RAW_SPINLOCK(ixs_tally_lock);
struct hlist_head ixs_tally_hash[1 << IXS_TALLY_HASH_BITS];
static struct ixs_event *queue, **queue_end = &queue;
static struct ixs_quota tallies;

static struct ixs_quota credits;
static atomic_t nr_unfreed;

/* Tasks that were refused a tally, and the accounts that may still have one without. */
static atomic64_t nr_untracked;
static DECLARE_BITMAP(wanting, IXS_NR_ACCOUNTS);

static void note_wanting(unsigned int account)
{
	/* A task without a tally comes here at every switch, so spare the cache line. */
	if (!test_bit(account, wanting))
		set_bit(account, wanting);
}

static bool has_quota(unsigned int account)
{
	return ixs_quota_allows(&tallies, account, ixs_params.max_tasks);
}

static bool has_room_for(unsigned int account)
{
	if (has_quota(account) && ixs_reserve_above(IXS_FLOOR_TASK, account))
		return true;
	note_wanting(account);
	return false;
}

static bool has_room_for_any_wanting(void)
{
	unsigned int account;

	for (account = 0; account < IXS_NR_ACCOUNTS; account++)
		if (test_bit(account, wanting) && has_quota(account))
			return true;
	return false;
}

static void count_untracked(unsigned int tasks, bool had_quota)
{
	if (tasks)
		ixs_note_loss(IXS_UNTRACKED, had_quota ? IXSTAT_LIMIT_RESERVE : IXSTAT_LIMIT_MAX_TASKS);
	atomic64_add(tasks, &nr_untracked);
}

static void enqueue(struct ixs_event *event, int type)
{
	lockdep_assert_held(&ixs_tally_lock);
	event->type = type;
	*queue_end = event;
	queue_end = &event->next;
}

static struct ixs_tally *begin(struct task_struct *task, const struct ixs_identity *identity)
{
	struct ixs_tally *tally;

	lockdep_assert_held(&ixs_tally_lock);
	tally = ixs_reserve_take(IXS_FLOOR_TASK, identity->account);
	if (!tally) {
		note_wanting(identity->account);
		return NULL;
	}

	tally->task = task;
	tally->identity = *identity;
	ixs_identity_get(identity);
	tally->nr_migrations = task->se.nr_migrations;
	memcpy(tally->comm, task->comm, TASK_COMM_LEN - 1);
	memcpy(tally->leader_comm, task->group_leader->comm, TASK_COMM_LEN - 1);
	ixs_usage_start(&tally->usage, task);
	/* It may be found asleep. The lock keeps it from dying, and its stack from going. */
	if (!READ_ONCE(task->on_cpu) && !task_is_running(task))
		ixs_tally_begin_wait(tally, task);
	enqueue(&tally->began, IXS_BEGAN);
	hlist_add_head_rcu(&tally->hash, ixs_tally_bucket(task));
	ixs_quota_charge(&tallies, identity->account, 1);
	return tally;
}

static void finish(struct ixs_tally *tally)
{
	lockdep_assert_held(&ixs_tally_lock);
	ixs_usage_update(&tally->usage, tally->task, &tally->counts);
	WRITE_ONCE(tally->over, true);
	hlist_del_rcu(&tally->hash);
	ixs_quota_charge(&tallies, tally->identity.account, -1);
	atomic_inc(&nr_unfreed);
}

/* For a finished tally whose counts no other carries on. */
static void close(struct ixs_tally *tally, int why)
{
	ixs_follow_tally_ended(tally);
	enqueue(&tally->ended, why);
}

static void end(struct ixs_tally *tally, int why)
{
	finish(tally);
	close(tally, why);
}

/* Returns the task's tally, which it begins if there is none and there is room. */
struct ixs_tally *ixs_tally_adopt(struct task_struct *task)
{
	struct ixs_identity identity;
	struct ixs_tally *tally = ixs_tally_find(task);
	unsigned long flags;

	if (tally)
		return tally;
	ixs_identity_read(&identity, task);
	if (!has_room_for(identity.account))
		return NULL;

	raw_spin_lock_irqsave(&ixs_tally_lock, flags);
	tally = ixs_tally_find(task);
	/* Death takes this lock too, so a task not yet exiting will be seen to die. */
	if (!tally && !(READ_ONCE(task->flags) & PF_EXITING) && identity.tid &&
	    has_room_for(identity.account))
		tally = begin(task, &identity);
	raw_spin_unlock_irqrestore(&ixs_tally_lock, flags);
	return tally;
}

static void carry_on(struct ixs_tally *next, struct ixs_tally *tally, bool same_owner)
{
	next->stamp_unless_watched = tally->stamp_unless_watched;
	next->nr_migrations = tally->nr_migrations;
	if (!same_owner)
		return;
	next->predecessor = tally;
	next->counts = tally->counts;
	next->usage = tally->usage;
	next->credit = tally->credit;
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

	/* Exit and exec take the mm away, which must not look like a change of owner. */
	if ((task->flags & PF_EXITING) || ixs_in_mid_exec(task))
		return tally;

	ixs_identity_read(&now, task);
	if (ixs_identity_equal(&now, &tally->identity))
		return tally;
	same_owner = uid_eq(now.owner, tally->identity.owner);
	if (same_owner)
		now.account = tally->identity.account;

	raw_spin_lock_irqsave(&ixs_tally_lock, flags);
	if (same_owner)
		finish(tally);
	else
		end(tally, IXS_CHANGED_OWNER);
	/* Under the same owner it takes the old one's place, however full the quota is. */
	next = same_owner || has_room_for(now.account) ? begin(task, &now) : NULL;
	if (next)
		carry_on(next, tally, same_owner);
	else
		count_untracked(1, same_owner || has_quota(now.account));
	if (!next && same_owner)
		close(tally, IXS_DIED);
	raw_spin_unlock_irqrestore(&ixs_tally_lock, flags);
	return next;
}

struct ixs_tally *ixs_tally_birth(struct task_struct *task)
{
	struct ixs_tally *tally = ixs_tally_adopt(task);

	if (!tally)
		count_untracked(1, has_quota(ixs_account_of_task(task)));
	return tally;
}

/* At the task's last switch, after which its address may be used again. */
void ixs_tally_death(struct task_struct *task)
{
	struct ixs_tally *tally;
	unsigned long flags;

	raw_spin_lock_irqsave(&ixs_tally_lock, flags);
	tally = ixs_tally_find(task);
	if (tally)
		end(tally, IXS_DIED);
	ixs_follow_death(task);
	raw_spin_unlock_irqrestore(&ixs_tally_lock, flags);
}

void ixs_tally_rename(struct task_struct *task, const char *comm)
{
	struct ixs_tally *tally;
	unsigned long flags;

	raw_spin_lock_irqsave(&ixs_tally_lock, flags);
	tally = ixs_tally_find(task);
	if (tally) {
		strscpy_pad(tally->comm, comm, TASK_COMM_LEN);
		WRITE_ONCE(tally->renamed, true);
	}
	raw_spin_unlock_irqrestore(&ixs_tally_lock, flags);
}

/*
 * At its wake-up. A sleeper whose dequeue was delayed, and that was then moved,
 * looks to the scheduler's statistics as if it had waited for a CPU ever since.
 */
void ixs_tally_queued_asleep(struct task_struct *task)
{
	u64 now = local_clock();
	struct ixs_tally *tally;
	unsigned long flags;

	raw_spin_lock_irqsave(&ixs_tally_lock, flags);
	tally = ixs_tally_find(task);
	/* The waker holds its pi_lock, so one that is really asleep cannot start to run. */
	if (tally && !READ_ONCE(task->on_cpu) && !ixs_is_runnable(task)) {
		tally->usage.lat_ns += ixs_elapsed(task->sched_info.last_queued, now);
		if (tally->wait)
			ixs_tally_end_wait(tally, ixs_wait_clock(now, 0, task->sched_info.run_delay));
	}
	raw_spin_unlock_irqrestore(&ixs_tally_lock, flags);
}

/* Where to count for a task that may be running elsewhere. May return NULL. */
struct ixs_credit *ixs_tally_credit(struct task_struct *task)
{
	struct ixs_tally *tally = ixs_tally_find(task);
	unsigned int account;
	unsigned long flags;

	if (!tally)
		return NULL;
	account = tally->identity.account;
	if (!READ_ONCE(tally->credit) && ixs_quota_allows(&credits, account, MAX_CREDITS)) {
		raw_spin_lock_irqsave(&ixs_tally_lock, flags);
		if (!tally->credit && !tally->over) {
			WRITE_ONCE(tally->credit, ixs_reserve_take(IXS_FLOOR_TASK, account));
			ixs_quota_charge(&credits, account, !!tally->credit);
		}
		raw_spin_unlock_irqrestore(&ixs_tally_lock, flags);
	}
	return READ_ONCE(tally->credit);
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

	if (!ixs_task_trylock(task)) {
		preempt_disable();
		note_wanting(ixs_account_of_task(task));
		preempt_enable();
		return false;
	}
	preempt_disable();
	/* One that runs on a loan adopts itself, or both would count its time. */
	if (ixs_cpu_lends_to(task))
		note_wanting(ixs_account_of_task(task));
	else
		settled = ixs_tally_adopt(task) || (READ_ONCE(task->flags) & PF_EXITING);
	preempt_enable();
	task_unlock(task);
	return settled;
}

/* Gives tallies to as many tasks as there is room for. Returns how many are left. */
static unsigned int adopt_all(void)
{
	struct task_struct *process, *task;
	unsigned int left = 0, account;

	for (account = 0; account < IXS_NR_ACCOUNTS; account++)
		clear_bit(account, wanting);
	smp_mb__after_atomic();	/* so that a refusal during the walk is kept */

	rcu_read_lock();
	/* Under CONFIG_PROVE_RCU_LIST, for_each_thread() names a lock that is not exported. */
	for_each_process(process)
		list_for_each_entry_rcu(task, &process->signal->thread_head, thread_node)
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
	} while (left && left < before && has_room_for_any_wanting() && !ixs_reserve_fill());

	/* Make those that run on a loan look again. */
	ixs_epoch_advance();
	return left;
}

void ixs_tally_adopt_existing(void)
{
	unsigned int left = adopt_in_rounds();

	count_untracked(left, has_room_for_any_wanting());
}

/*
 * A task that runs is adopted at its next switch. This is for those that went
 * to sleep without a tally.
 */
void ixs_tally_adopt_missed(void)
{
	if (!ixs_reserve_low() && has_room_for_any_wanting())
		adopt_in_rounds();
}

u64 ixs_tally_untracked(void)
{
	return atomic64_read(&nr_untracked);
}

/* How many have ended, and wait for the collector. */
unsigned int ixs_tally_unfreed(void)
{
	return atomic_read(&nr_unfreed);
}

struct ixs_event *ixs_tally_take_events(void)
{
	struct ixs_event *events;

	raw_spin_lock_irq(&ixs_tally_lock);
	events = queue;
	queue = NULL;
	queue_end = &queue;
	raw_spin_unlock_irq(&ixs_tally_lock);
	return events;
}

void ixs_tally_take_comm(struct ixs_tally *tally, char *comm)
{
	raw_spin_lock_irq(&ixs_tally_lock);
	memcpy(comm, tally->comm, TASK_COMM_LEN);
	WRITE_ONCE(tally->renamed, false);
	raw_spin_unlock_irq(&ixs_tally_lock);
}

void ixs_tally_update_usage(struct ixs_tally *tally)
{
	raw_spin_lock_irq(&ixs_tally_lock);
	if (!tally->over)
		ixs_usage_update(&tally->usage, tally->task, &tally->counts);
	raw_spin_unlock_irq(&ixs_tally_lock);
}

/* A predecessor's credit has passed to its successor. */
void ixs_tally_free(struct ixs_tally *tally, bool last_of_task)
{
	if (tally->credit && last_of_task) {
		ixs_reserve_return(&tally->credit->rcu);
		ixs_quota_charge(&credits, tally->identity.account, -1);
	}
	atomic_dec(&nr_unfreed);
	/* One that finds another task's tally under RCU must not follow its identity's pointers. */
	ixs_identity_put(&tally->identity);
	ixs_reserve_return(&tally->rcu);
}

/* At unload, with the probes gone. */
void ixs_tally_end_all(void)
{
	struct ixs_tally *tally;
	struct hlist_node *next;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(ixs_tally_hash); i++)
		hlist_for_each_entry_safe(tally, next, &ixs_tally_hash[i], hash) {
			raw_spin_lock_irq(&ixs_tally_lock);
			/* Its task may have died unseen, so do not look at it. */
			hlist_del_rcu(&tally->hash);
			enqueue(&tally->ended, IXS_DIED);
			raw_spin_unlock_irq(&ixs_tally_lock);
		}
}
