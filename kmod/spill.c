// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hashtable.h>

#include "delta.h"
#include "loss.h"
#include "reserve.h"
#include "spill.h"

static_assert(sizeof(struct ixs_spill) <= IXS_BLOCK_SIZE);

/* Protects changes to the three below. It nests inside the run-queue lock. */
static DEFINE_RAW_SPINLOCK(spill_lock);
static DEFINE_HASHTABLE(spill_hash, 10);
static LIST_HEAD(fresh);
static unsigned int nr_fresh;

/* The spills that the collector has taken over from the list above. */
static LIST_HEAD(known);

/* Root's, for when the reserve is spent: nobody else may see others' counts. */
static struct ixs_spill last_resort[] = {
	[false] = { .users = REFCOUNT_INIT(1) },
	[true] = { .users = REFCOUNT_INIT(1), .identity.of_mount = true },
};

static atomic64_t nr_overflowed;

static void count_overflow(void)
{
	ixs_note_loss(IXS_OVERFLOWED, IXSTAT_LIMIT_RESERVE);
	atomic64_inc(&nr_overflowed);
}

static struct ixs_spill *find(const struct ixs_identity *identity)
{
	struct ixs_spill *spill;

	hash_for_each_possible_rcu(spill_hash, spill, hash, ixs_identity_hash(identity),
				   !preemptible())
		if (ixs_identity_equal(&spill->identity, identity) &&
		    refcount_inc_not_zero(&spill->users))
			return spill;
	return NULL;
}

static struct ixs_spill *find_or_create(const struct ixs_identity *identity,
					enum ixs_reserve_floor floor)
{
	struct ixs_spill *spill = find(identity);
	unsigned long flags;

	if (spill || !ixs_reserve_above(floor, identity->account))
		return spill;

	/* Two CPUs may each create one here. Both end up in the same rows. */
	spill = ixs_reserve_take(floor, identity->account);
	if (!spill)
		return NULL;
	spill->identity = *identity;
	ixs_identity_get(identity);
	refcount_set(&spill->users, 2);
	raw_spin_lock_irqsave(&spill_lock, flags);
	list_add_tail(&spill->link, &fresh);
	WRITE_ONCE(nr_fresh, nr_fresh + 1);
	hash_add_rcu(spill_hash, &spill->hash, ixs_identity_hash(identity));
	raw_spin_unlock_irqrestore(&spill_lock, flags);
	return spill;
}

static void follow_comm(struct ixs_spill *spill, const char *comm)
{
	unsigned long flags;

	/* A torn name differs too, and is then written again. */
	if (!data_race(strncmp(spill->comm, comm, TASK_COMM_LEN)))
		return;
	raw_spin_lock_irqsave(&spill_lock, flags);
	memcpy(spill->comm, comm, TASK_COMM_LEN - 1);
	raw_spin_unlock_irqrestore(&spill_lock, flags);
}

static struct ixs_spill *for_owner(const struct ixs_identity *identity)
{
	struct ixs_identity key = {
		.owner = identity->owner,
		.account = identity->account,
		.of_mount = identity->of_mount,
	};
	struct ixs_spill *spill = find_or_create(&key, IXS_FLOOR_OWNER);

	if (!spill) {
		spill = &last_resort[key.of_mount];
		refcount_inc(&spill->users);
	}
	return spill;
}

struct ixs_spill *ixs_spill_for_task(const struct ixs_identity *identity, struct task_struct *task)
{
	struct ixs_identity key = ixs_identity_cgroup(identity);
	struct ixs_spill *spill;

	if (identity->pid) {
		key.pid = identity->pid;
		spill = find_or_create(&key, IXS_FLOOR_PROCESS);
		/* An exiting thread may have outlived its leader. */
		if (spill && !(task->flags & PF_EXITING))
			follow_comm(spill, task->group_leader->comm);
		if (spill)
			return spill;
		count_overflow();
		key.pid = NULL;
	}
	return find_or_create(&key, IXS_FLOOR_CGROUP) ?: for_owner(&key);
}

void ixs_spill_for_mounts(kuid_t owner, unsigned int account, unsigned int word, u64 more)
{
	struct ixs_identity key = { .owner = owner, .account = account, .of_mount = true };
	struct ixs_spill *spill = for_owner(&key);

	count_overflow();
	atomic64_add(more, &spill->words[word]);
	ixs_spill_put(spill);
}

void ixs_spill_drain(struct ixs_spill *spill, unsigned int first, const u64 *live, u64 *drained,
		     unsigned int n)
{
	unsigned int i;

	for (i = 0; i < n; i++) {
		u64 count = READ_ONCE(live[i]);

		if (unlikely(count != drained[i])) {
			atomic64_add(count - drained[i], &spill->words[first + i]);
			drained[i] = count;
		}
	}
}

/* Never the last reference, which is the collector's. */
void ixs_spill_put(struct ixs_spill *spill)
{
	refcount_dec(&spill->users);
}

static void empty_into(ixs_spill_sink *sink, struct ixs_spill *spill)
{
	static struct ixs_counts counts;	/* there is one collector */
	char comm[TASK_COMM_LEN];
	bool any = false;
	unsigned int i;

	for (i = 0; i < IXS_NR_WORDS; i++) {
		counts.words[i] = atomic64_read(&spill->words[i]);
		if (counts.words[i]) {
			atomic64_sub(counts.words[i], &spill->words[i]);
			any = true;
		}
	}
	if (!any)
		return;
	raw_spin_lock_irq(&spill_lock);
	memcpy(comm, spill->comm, TASK_COMM_LEN);
	raw_spin_unlock_irq(&spill_lock);
	sink(&spill->identity, comm, &counts);
}

/* Moves the counts of every spill and delta into @sink, and frees those not in use. */
void ixs_spills_collect(ixs_spill_sink *sink)
{
	struct ixs_spill *spill, *next;

	ixs_deltas_collect(sink);
	raw_spin_lock_irq(&spill_lock);
	list_splice_tail_init(&fresh, &known);
	WRITE_ONCE(nr_fresh, 0);
	raw_spin_unlock_irq(&spill_lock);

	list_for_each_entry_safe(spill, next, &known, link) {
		bool unused = refcount_dec_if_one(&spill->users);

		smp_acquire__after_ctrl_dep();	/* see all that its last user added */
		empty_into(sink, spill);
		cond_resched();
		if (!unused)
			continue;
		raw_spin_lock_irq(&spill_lock);
		hash_del_rcu(&spill->hash);
		raw_spin_unlock_irq(&spill_lock);
		list_del(&spill->link);
		ixs_identity_put(&spill->identity);
		ixs_reserve_return(&spill->rcu);
	}
	empty_into(sink, &last_resort[false]);
	empty_into(sink, &last_resort[true]);
}

/* How many blocks of spills and deltas the collector has yet to see. */
unsigned int ixs_spills_unseen(void)
{
	return READ_ONCE(nr_fresh) + ixs_deltas_unseen_blocks();
}

u64 ixs_spills_overflowed(void)
{
	return atomic64_read(&nr_overflowed);
}
