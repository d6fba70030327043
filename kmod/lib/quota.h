/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who holds how much of something scarce. No account may take more than 7/8 of what
 * the others leave, so there is room for a newcomer whatever one user does.
 *
 * Probes cannot allocate, so an account is a hashed uid, and the few that collide
 * share it. Any context; an answer is exact only if the caller excludes changes.
 */
#ifndef IXS_QUOTA_H
#define IXS_QUOTA_H

#include <linux/atomic.h>
#include <linux/cred.h>
#include <linux/hash.h>
#include <linux/user_namespace.h>

#define IXS_ACCOUNT_BITS	10
#define IXS_NR_ACCOUNTS		(1 << IXS_ACCOUNT_BITS)

struct ixs_quota {
	atomic_t total;
	atomic_t held[IXS_NR_ACCOUNTS];
};

/*
 * All the ids in a user namespace count as the ordinary user who made it, or a range
 * of subordinate ids would give that user thousands of quotas.
 */
static inline kuid_t ixs_user_of(kuid_t id, const struct user_namespace *user_ns)
{
	for (; user_ns->parent; user_ns = user_ns->parent)
		if (!uid_eq(user_ns->owner, GLOBAL_ROOT_UID))
			id = user_ns->owner;
	return id;
}

/* Root's is 0. */
static inline unsigned int ixs_account_of(const struct cred *cred)
{
	return hash_32(__kuid_val(ixs_user_of(cred->uid, cred->user_ns)), IXS_ACCOUNT_BITS);
}

static inline bool ixs_quota_allows(const struct ixs_quota *quota, unsigned int account, int cap)
{
	return atomic_read(&quota->held[account]) < 7 * (cap - atomic_read(&quota->total));
}

static inline void ixs_quota_charge(struct ixs_quota *quota, unsigned int account, int amount)
{
	atomic_add(amount, &quota->total);
	atomic_add(amount, &quota->held[account]);
}

#endif
