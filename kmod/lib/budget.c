// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>

#include "lib/budget.h"

/* An account gets an eighth of a CPU, and may save that up for a second. */
#define SHARE		8
#define SAVINGS_NS	NSEC_PER_SEC

/* Another user may have made the work long, so it never causes a longer wait than this. */
#define MAX_DEBT_NS	(200 * NSEC_PER_MSEC)

#define REQUEST_NS	(125 * NSEC_PER_USEC)

struct ixs_budget ixs_request_budget;

static s64 debt_ns(struct ixs_budget *budget, unsigned int account)
{
	return account == IXS_UNLIMITED ? 0 : atomic64_read(&budget->paid_at[account]) - ktime_get();
}

bool ixs_budget_left(struct ixs_budget *budget, unsigned int account)
{
	return debt_ns(budget, account) <= 0;
}

void ixs_budget_charge(struct ixs_budget *budget, unsigned int account, u64 worked_ns)
{
	s64 now = ktime_get(), before, after;

	if (account == IXS_UNLIMITED)
		return;
	before = atomic64_read(&budget->paid_at[account]);
	do {
		after = max_t(s64, before, now - SAVINGS_NS) + SHARE * worked_ns;
		after = min_t(s64, after, now + MAX_DEBT_NS);
	} while (!atomic64_try_cmpxchg(&budget->paid_at[account], &before, after));
}

int ixs_budget_wait(struct ixs_budget *budget, unsigned int account)
{
	s64 debt = debt_ns(budget, account);

	if (debt > 0)
		schedule_timeout_killable(nsecs_to_jiffies(debt) + 2);	/* it rounds down twice */
	return fatal_signal_pending(current) ? -EINTR : 0;
}

int ixs_budget_take(unsigned int account)
{
	unsigned long deadline = jiffies + HZ;

	while (!ixs_budget_left(&ixs_request_budget, account)) {
		if (time_after(jiffies, deadline))
			return -EAGAIN;
		if (ixs_budget_wait(&ixs_request_budget, account))
			return -EINTR;
	}
	ixs_budget_charge(&ixs_request_budget, account, REQUEST_NS);
	return 0;
}
