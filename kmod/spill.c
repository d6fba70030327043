// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "reserve.h"
#include "spill.h"

static_assert(sizeof(struct ixs_spill) <= IXS_BLOCK_SIZE);

/* Protects changes to the two below. It nests inside the run-queue lock. */
static DEFINE_RAW_SPINLOCK(spill_lock);
static DEFINE_HASHTABLE(spill_hash, 10);
static LIST_HEAD(fresh);

/* The spills that the collector has taken over from the list above. */
static LIST_HEAD(known);

/* Root's, for when the reserve is spent: nobody else may see others' counts. */
static struct ixs_spill last_resort = { .users = REFCOUNT_INIT(1) };

static atomic64_t nr_overflowed;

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

	if (spill || !ixs_reserve_above(floor))
		return spill;

	/* Two CPUs may each create one here. Both end up in the same rows. */
	spill = ixs_reserve_take(floor);
	if (!spill)
		return NULL;
	spill->identity = *identity;
	ixs_identity_get(identity);
	refcount_set(&spill->users, 2);
	raw_spin_lock_irqsave(&spill_lock, flags);
	list_add_tail(&spill->link, &fresh);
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

struct ixs_spill *ixs_spill_get(struct task_struct *task)
{
	struct ixs_identity identity;
	struct ixs_spill *spill;

	ixs_identity_read(&identity, task);
	identity.tid = NULL;
	if (identity.pid) {
		spill = find_or_create(&identity, IXS_FLOOR_PROCESS);
		if (spill) {
			follow_comm(spill, task->group_leader->comm);
			return spill;
		}
		atomic64_inc(&nr_overflowed);
		identity.pid = NULL;
	}
	spill = find_or_create(&identity, IXS_FLOOR_CGROUP);
	if (spill)
		return spill;
	identity.cgroup = NULL;
	spill = find_or_create(&identity, IXS_FLOOR_OWNER);
	if (spill)
		return spill;
	refcount_inc(&last_resort.users);
	return &last_resort;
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

	for (i = 0; i < IXS_NR_SLOTS; i++) {
		counts.slots[i] = atomic64_read(&spill->slots[i]);
		if (counts.slots[i]) {
			atomic64_sub(counts.slots[i], &spill->slots[i]);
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

/* Moves the counts of every spill into @sink, and frees the spills not in use. */
void ixs_spills_collect(ixs_spill_sink *sink)
{
	struct ixs_spill *spill, *next;

	raw_spin_lock_irq(&spill_lock);
	list_splice_tail_init(&fresh, &known);
	raw_spin_unlock_irq(&spill_lock);

	list_for_each_entry_safe(spill, next, &known, link) {
		bool unused = refcount_dec_if_one(&spill->users);

		smp_acquire__after_ctrl_dep();	/* see all that its last user added */
		empty_into(sink, spill);
		if (!unused)
			continue;
		raw_spin_lock_irq(&spill_lock);
		hash_del_rcu(&spill->hash);
		raw_spin_unlock_irq(&spill_lock);
		list_del(&spill->link);
		ixs_identity_put(&spill->identity);
		kfree_rcu(spill, rcu);
	}
	empty_into(sink, &last_resort);
}

u64 ixs_spills_overflowed(void)
{
	return atomic64_read(&nr_overflowed);
}
