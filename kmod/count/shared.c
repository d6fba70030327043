// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hashtable.h>

#include "count/shared.h"
#include "lib/loss.h"
#include "lib/reserve.h"

static_assert(sizeof(struct ixs_shared) <= IXS_BLOCK_ROOM);

/* Protects changes to the three below. It nests inside the run-queue lock. */
static DEFINE_RAW_SPINLOCK(shared_lock);
static DEFINE_HASHTABLE(shared_hash, 10);
static LIST_HEAD(fresh);
static unsigned int nr_fresh;

/* Those that the collector has taken over from the list above. */
static LIST_HEAD(known);

/* Root's, for when the reserve is spent: nobody else may see others' counts. */
static struct ixs_shared last_resort[] = {
	[false] = { .users = REFCOUNT_INIT(1) },
	[true] = { .users = REFCOUNT_INIT(1), .identity.of_mount = true },
};

static atomic64_t nr_overflowed;

static void count_overflow(void)
{
	ixs_note_loss(IXS_OVERFLOWED, IXSTAT_LIMIT_RESERVE);
	atomic64_inc(&nr_overflowed);
}

static struct ixs_shared *find(const struct ixs_identity *identity)
{
	struct ixs_shared *shared;

	hash_for_each_possible_rcu(shared_hash, shared, hash, ixs_identity_hash(identity),
				   !preemptible())
		if (ixs_identity_equal(&shared->identity, identity) &&
		    refcount_inc_not_zero(&shared->users))
			return shared;
	return NULL;
}

static struct ixs_shared *find_or_create(const struct ixs_identity *identity,
					enum ixs_reserve_floor floor)
{
	struct ixs_shared *shared = find(identity);
	unsigned long flags;

	if (shared || !ixs_reserve_above(floor, identity->account))
		return shared;

	/* Two CPUs may each create one here. Both end up in the same rows. */
	shared = ixs_reserve_take(floor, identity->account);
	if (!shared)
		return NULL;
	shared->identity = *identity;
	ixs_identity_get(identity);
	refcount_set(&shared->users, 2);
	raw_spin_lock_irqsave(&shared_lock, flags);
	list_add_tail(&shared->link, &fresh);
	WRITE_ONCE(nr_fresh, nr_fresh + 1);
	hash_add_rcu(shared_hash, &shared->hash, ixs_identity_hash(identity));
	raw_spin_unlock_irqrestore(&shared_lock, flags);
	return shared;
}

static void follow_comm(struct ixs_shared *shared, const char *comm)
{
	unsigned long flags;

	/* A torn name differs too, and is then written again. */
	if (!data_race(strncmp(shared->comm, comm, TASK_COMM_LEN)))
		return;
	raw_spin_lock_irqsave(&shared_lock, flags);
	memcpy(shared->comm, comm, TASK_COMM_LEN - 1);
	raw_spin_unlock_irqrestore(&shared_lock, flags);
}

static struct ixs_shared *for_owner(const struct ixs_identity *identity)
{
	struct ixs_identity key = {
		.owner = identity->owner,
		.account = identity->account,
		.of_mount = identity->of_mount,
	};
	struct ixs_shared *shared = find_or_create(&key, IXS_FLOOR_OWNER);

	if (!shared) {
		shared = &last_resort[key.of_mount];
		refcount_inc(&shared->users);
	}
	return shared;
}

struct ixs_shared *ixs_shared_for_task(const struct ixs_identity *identity, struct task_struct *task)
{
	struct ixs_identity key = ixs_identity_cgroup(identity);
	struct ixs_shared *shared;

	if (identity->pid) {
		key.pid = identity->pid;
		shared = find_or_create(&key, IXS_FLOOR_PROCESS);
		/* An exiting thread may have outlived its leader. */
		if (shared && !(task->flags & PF_EXITING))
			follow_comm(shared, task->group_leader->comm);
		if (shared)
			return shared;
		count_overflow();
		key.pid = NULL;
	}
	return find_or_create(&key, IXS_FLOOR_CGROUP) ?: for_owner(&key);
}

void ixs_shared_for_mounts(kuid_t owner, unsigned int account, unsigned int word, u64 more)
{
	struct ixs_identity key = { .owner = owner, .account = account, .of_mount = true };
	struct ixs_shared *shared = for_owner(&key);

	count_overflow();
	atomic64_add(more, &shared->words[word]);
	ixs_shared_put(shared);
}

void ixs_shared_drain(struct ixs_shared *shared, const struct ixs_live_counts *live,
		      struct ixs_live_counts *drained)
{
	unsigned int word;

	for (word = 0; word < IXS_NR_WORDS; word++) {
		u64 more = ixs_drain_word(live, drained, word);

		if (unlikely(more))
			atomic64_add(more, &shared->words[word]);
	}
}

/* Never the last reference, which is the collector's. */
void ixs_shared_put(struct ixs_shared *shared)
{
	refcount_dec(&shared->users);
}

static void empty_into(ixs_counts_sink *sink, struct ixs_shared *shared)
{
	static struct ixs_counts counts;	/* there is one collector */
	char comm[TASK_COMM_LEN];
	bool any = false;
	unsigned int i;

	for (i = 0; i < IXS_NR_WORDS; i++) {
		counts.words[i] = atomic64_read(&shared->words[i]);
		if (counts.words[i]) {
			atomic64_sub(counts.words[i], &shared->words[i]);
			any = true;
		}
	}
	if (!any)
		return;
	raw_spin_lock_irq(&shared_lock);
	memcpy(comm, shared->comm, TASK_COMM_LEN);
	raw_spin_unlock_irq(&shared_lock);
	sink(&shared->identity, comm, &counts);
}

/* Moves all shared counts into @sink, and frees those not in use. */
void ixs_shared_collect(ixs_counts_sink *sink)
{
	struct ixs_shared *shared, *next;

	raw_spin_lock_irq(&shared_lock);
	list_splice_tail_init(&fresh, &known);
	WRITE_ONCE(nr_fresh, 0);
	raw_spin_unlock_irq(&shared_lock);

	list_for_each_entry_safe(shared, next, &known, link) {
		bool unused = refcount_dec_if_one(&shared->users);

		smp_acquire__after_ctrl_dep();	/* see all that its last user added */
		empty_into(sink, shared);
		cond_resched();
		if (!unused)
			continue;
		raw_spin_lock_irq(&shared_lock);
		hash_del_rcu(&shared->hash);
		raw_spin_unlock_irq(&shared_lock);
		list_del(&shared->link);
		ixs_identity_put(&shared->identity);
		ixs_reserve_return(shared);
	}
	empty_into(sink, &last_resort[false]);
	empty_into(sink, &last_resort[true]);
}

/* How many the collector has yet to see. */
unsigned int ixs_shared_unseen(void)
{
	return READ_ONCE(nr_fresh);
}

u64 ixs_shared_overflowed(void)
{
	return atomic64_read(&nr_overflowed);
}
