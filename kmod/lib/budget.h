/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Limits the time that the worker spends for one account, which the scheduler
 * cannot charge to that user. Privileged readers have no limit.
 */
#ifndef IXS_BUDGET_H
#define IXS_BUDGET_H

#include "lib/quota.h"

/* In place of an account. */
#define IXS_UNLIMITED	IXS_NR_ACCOUNTS

/* When each account will have paid for its work, by CLOCK_MONOTONIC. */
struct ixs_budget {
	atomic64_t paid_at[IXS_NR_ACCOUNTS];
};

/* For all but collections, whose length other users decide. */
extern struct ixs_budget ixs_request_budget;

bool ixs_budget_left(struct ixs_budget *budget, unsigned int account);
void ixs_budget_charge(struct ixs_budget *budget, unsigned int account, u64 worked_ns);

/* Sleeps until the account has paid for the work so far. Returns -EINTR if it is killed. */
int ixs_budget_wait(struct ixs_budget *budget, unsigned int account);

/* Pays for one short request from ixs_request_budget. Returns -EAGAIN after waiting a second. */
int ixs_budget_take(unsigned int account);

#endif
