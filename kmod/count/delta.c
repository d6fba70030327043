// SPDX-License-Identifier: GPL-2.0-only
#include "count/delta.h"
#include "lib/reserve.h"

#define NR_ENTRIES	6
#define BUCKET_BITS	10

static_assert(IXS_NR_WORDS <= U8_MAX);

/* A row with more counters than fit here gets further deltas, with the same identity. */
struct ixs_delta {
	struct ixs_delta *next;
	struct ixs_identity identity;	/* never changes */
	unsigned int users;		/* slots */
	u8 words[NR_ENTRIES];
	u64 counts[NR_ENTRIES];		/* 0 marks a free entry */
};

/* The lock protects the chain and its deltas. Probes add at the head; the collector removes. */
static struct bucket {
	raw_spinlock_t lock;
	struct ixs_delta *first;
} buckets[1 << BUCKET_BITS];

/* A bit for each bucket that is not empty, changed under its lock. */
static DECLARE_BITMAP(occupied, 1 << BUCKET_BITS);

static atomic_t nr_fresh;	/* since the last collection */

static struct bucket *bucket_of(const struct ixs_identity *identity)
{
	return &buckets[ixs_identity_hash(identity) >> (32 - BUCKET_BITS)];
}

/* The first with this identity, from @delta on. */
static struct ixs_delta *find(struct ixs_delta *delta, const struct ixs_identity *identity)
{
	while (delta && !ixs_identity_equal(&delta->identity, identity))
		delta = delta->next;
	return delta;
}

static struct ixs_delta *create(struct bucket *bucket, const struct ixs_identity *identity)
{
	struct ixs_delta *delta = ixs_reserve_take_piece(IXS_POOL_DELTAS, sizeof(*delta),
							 identity->account);

	lockdep_assert_held(&bucket->lock);
	if (!delta)
		return NULL;
	delta->identity = *identity;
	ixs_identity_get(identity);
	delta->next = bucket->first;
	bucket->first = delta;
	set_bit(bucket - buckets, occupied);
	atomic_inc(&nr_fresh);
	return delta;
}

struct ixs_delta *ixs_delta_get(const struct ixs_identity *identity)
{
	struct bucket *bucket = bucket_of(identity);
	struct ixs_delta *delta;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	delta = find(bucket->first, identity) ?: create(bucket, identity);
	if (delta)
		delta->users++;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return delta;
}

void ixs_delta_put(struct ixs_delta *delta)
{
	struct bucket *bucket = bucket_of(&delta->identity);
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	delta->users--;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

/* Entries are used in order, and are all freed at once. */
static bool try_add(struct ixs_delta *delta, unsigned int word, u64 more)
{
	unsigned int i;

	for (i = 0; i < NR_ENTRIES; i++)
		if (!delta->counts[i] || delta->words[i] == word) {
			delta->words[i] = word;
			delta->counts[i] += more;
			return true;
		}
	return false;
}

bool ixs_delta_add(struct ixs_delta *held, unsigned int word, u64 more)
{
	const struct ixs_identity *identity = &held->identity;
	struct bucket *bucket = bucket_of(identity);
	struct ixs_delta *delta;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	delta = find(bucket->first, identity);
	while (delta && !try_add(delta, word, more))
		delta = find(delta->next, identity);
	if (!delta) {
		delta = create(bucket, identity);
		if (delta)
			try_add(delta, word, more);
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return delta;
}

static void unlink(struct bucket *bucket, struct ixs_delta *delta)
{
	struct ixs_delta **link = &bucket->first;

	while (*link != delta)
		link = &(*link)->next;
	*link = delta->next;
	if (!bucket->first)
		clear_bit(bucket - buckets, occupied);
}

/* Returns the next in its bucket. */
static struct ixs_delta *collect_one(struct bucket *bucket, struct ixs_delta *delta,
				     ixs_counts_sink *sink)
{
	static struct ixs_counts counts;	/* all zeros between calls; there is one collector */
	struct ixs_delta taken;
	unsigned int i;

	raw_spin_lock_irq(&bucket->lock);
	taken = *delta;
	memset(delta->counts, 0, sizeof(delta->counts));
	if (!taken.users)
		unlink(bucket, delta);
	raw_spin_unlock_irq(&bucket->lock);

	for (i = 0; i < NR_ENTRIES; i++)
		counts.words[taken.words[i]] += taken.counts[i];
	if (taken.counts[0])
		sink(&taken.identity, "", &counts);
	for (i = 0; i < NR_ENTRIES; i++)
		counts.words[taken.words[i]] = 0;

	if (!taken.users) {
		ixs_identity_put(&taken.identity);
		ixs_reserve_return_piece(delta);
	}
	return taken.next;
}

void ixs_deltas_collect(ixs_counts_sink *sink)
{
	struct ixs_delta *delta;
	unsigned int i;

	atomic_set(&nr_fresh, 0);
	for_each_set_bit(i, occupied, ARRAY_SIZE(buckets)) {
		raw_spin_lock_irq(&buckets[i].lock);
		delta = buckets[i].first;
		raw_spin_unlock_irq(&buckets[i].lock);
		while (delta)
			delta = collect_one(&buckets[i], delta, sink);
		cond_resched();
	}
}

unsigned int ixs_deltas_unseen_blocks(void)
{
	return atomic_read(&nr_fresh) / (IXS_MAX_PIECE / sizeof(struct ixs_delta));
}

void ixs_deltas_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(buckets); i++)
		raw_spin_lock_init(&buckets[i].lock);
}
