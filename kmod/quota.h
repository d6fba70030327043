/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who holds how much of something scarce. No owner may take more than 7/8 of what
 * the others leave, so there is room for a newcomer whatever one user does.
 *
 * Probes cannot allocate, so owners are hashed, and the few that collide share
 * a quota. Any context; an answer is exact only if the caller excludes changes.
 */
#ifndef IXS_QUOTA_H
#define IXS_QUOTA_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/uidgid.h>

#define IXS_ACCOUNT_BITS	10
#define IXS_NR_ACCOUNTS		(1 << IXS_ACCOUNT_BITS)

struct ixs_quota {
	atomic_t total;
	atomic_t held[IXS_NR_ACCOUNTS];
};

static inline unsigned int ixs_account_of(kuid_t owner)
{
	return hash_32(__kuid_val(owner), IXS_ACCOUNT_BITS);
}

static inline bool ixs_quota_has_room(const struct ixs_quota *quota, unsigned int account, int cap)
{
	return atomic_read(&quota->held[account]) < 7 * (cap - atomic_read(&quota->total));
}

static inline bool ixs_quota_allows(const struct ixs_quota *quota, kuid_t owner, int cap)
{
	return ixs_quota_has_room(quota, ixs_account_of(owner), cap);
}

static inline void ixs_quota_charge(struct ixs_quota *quota, kuid_t owner, int amount)
{
	atomic_add(amount, &quota->total);
	atomic_add(amount, &quota->held[ixs_account_of(owner)]);
}

#endif
