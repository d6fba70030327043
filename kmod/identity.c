// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hash.h>
#include <linux/sched/signal.h>

#include "identity.h"

/* Takes no references. A task far enough into its exit may have lost its pids. */
void ixs_identity_read(struct ixs_identity *identity, struct task_struct *task)
{
	bool gone = !task->mm && (task->flags & PF_EXITING);

	identity->cgroup = ixs_cgroup_of(task);
	identity->pid = gone ? NULL : task_tgid(task);
	identity->tid = gone ? NULL : task_pid(task);
	identity->owner = ixs_owner_of(task);
	identity->dumpable = ixs_dumpable(task);
}

/* Any context. */
void ixs_identity_get(const struct ixs_identity *identity)
{
	kernfs_get(identity->cgroup);
	get_pid(identity->pid);
	get_pid(identity->tid);
}

/* May free, so never from a probe. */
void ixs_identity_put(const struct ixs_identity *identity)
{
	kernfs_put(identity->cgroup);
	put_pid(identity->pid);
	put_pid(identity->tid);
}

u32 ixs_identity_hash(const struct ixs_identity *identity)
{
	return hash_long((unsigned long)identity->cgroup + (unsigned long)identity->pid +
			 __kuid_val(identity->owner), 32);
}

bool ixs_identity_equal(const struct ixs_identity *a, const struct ixs_identity *b)
{
	return a->cgroup == b->cgroup && a->pid == b->pid && a->tid == b->tid &&
	       uid_eq(a->owner, b->owner);
}
