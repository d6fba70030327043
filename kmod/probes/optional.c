// SPDX-License-Identifier: GPL-2.0-only
#include "lib/worker.h"
#include "probes/optional.h"

/* Attaching patches the kernel and interrupts every CPU, so nobody may cause it often. */
#define KEEP_ATTACHED	(30 * HZ)

/* Only the worker takes it, and the unload. */
static DEFINE_MUTEX(optional_lock);
static struct ixs_call_queue calls = IXS_CALL_QUEUE(calls, optional_lock);

static void detach(struct ixs_optional *optional)
{
	if (optional->attached)
		optional->detach();
	optional->attached = false;
}

void ixs_optional_check(struct work_struct *work)
{
	struct ixs_optional *optional = container_of(work, struct ixs_optional, check.work);
	long left = KEEP_ATTACHED;

	mutex_lock(&optional_lock);
	if (!atomic_read_acquire(&optional->users))
		left += READ_ONCE(optional->last_used) - jiffies;
	if (left > 0)
		ixs_queue_later(&optional->check, left);
	else
		detach(optional);
	mutex_unlock(&optional_lock);
}

static int get(void *data)
{
	struct ixs_optional *optional = data;
	int err = optional->attached ? 0 : optional->attach();

	if (err)
		return err;
	optional->attached = true;
	atomic_inc(&optional->users);
	ixs_queue_later(&optional->check, KEEP_ATTACHED);
	return 0;
}

int ixs_optional_get(struct ixs_optional *optional)
{
	return ixs_worker_call(&calls, get, optional);
}

void ixs_optional_put(struct ixs_optional *optional)
{
	WRITE_ONCE(optional->last_used, jiffies);
	atomic_dec_return_release(&optional->users);
}

void ixs_optional_exit(struct ixs_optional *optional)
{
	cancel_delayed_work_sync(&optional->check);
	mutex_lock(&optional_lock);
	detach(optional);
	mutex_unlock(&optional_lock);
}
