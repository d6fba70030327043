/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whose counts these are: which task, process, cgroup and owner.
 *
 * The functions that take a task need preemption off, which is an RCU read
 * section, and a task that cannot change its own mm meanwhile: one that is
 * current, being switched, not yet started, or held by task_lock().
 */
#ifndef IXS_IDENTITY_H
#define IXS_IDENTITY_H

#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/sched.h>
#include <linux/sched/coredump.h>

#include "params.h"

/*
 * A cgroup is known by its directory. Holding that keeps its name and its
 * address, but does not keep the cgroup from being removed and freed.
 */
struct ixs_identity {
	struct kernfs_node *cgroup;
	struct pid *pid;
	struct pid *tid;
	kuid_t owner;
	int dumpable;	/* as last seen: a change hints that the owner changed */
};

#define IXS_NO_MM	(-1)

static __always_inline struct kernfs_node *ixs_cgroup_of(struct task_struct *task)
{
	struct css_set *set = rcu_dereference_sched(task->cgroups);
	struct cgroup *cgroup = set->subsys[ixs_params.controller]->cgroup;

	return (cgroup->root == &cgrp_dfl_root ? set->dfl_cgrp : cgroup)->kn;
}

static __always_inline int ixs_dumpable(struct task_struct *task)
{
	return task->mm && !(task->flags & PF_KTHREAD) ? get_dumpable(task->mm) : IXS_NO_MM;
}

/* The one who may ptrace the task, or else root. */
static __always_inline kuid_t ixs_owner_of(struct task_struct *task)
{
	const struct cred *cred = rcu_dereference_sched(task->real_cred);

	if (ixs_dumpable(task) == SUID_DUMP_USER &&
	    uid_eq(cred->uid, cred->euid) && uid_eq(cred->uid, cred->suid) &&
	    gid_eq(cred->gid, cred->egid) && gid_eq(cred->gid, cred->sgid))
		return cred->uid;
	return GLOBAL_ROOT_UID;
}

static __always_inline bool ixs_identity_holds(const struct ixs_identity *identity,
					       struct task_struct *task)
{
	return identity->cgroup == ixs_cgroup_of(task) &&
	       uid_eq(identity->owner, ixs_owner_of(task));
}

/*
 * A cheaper test for a user task that has not changed its own ids. It covers
 * what others can do to it: move it, or make the mm that it shares undumpable.
 */
static __always_inline bool ixs_identity_undisturbed(const struct ixs_identity *identity,
						     struct task_struct *task)
{
	return identity->cgroup == ixs_cgroup_of(task) &&
	       identity->dumpable == get_dumpable(task->mm);
}

void ixs_identity_read(struct ixs_identity *identity, struct task_struct *task);
void ixs_identity_get(const struct ixs_identity *identity);
void ixs_identity_put(const struct ixs_identity *identity);
u32 ixs_identity_hash(const struct ixs_identity *identity);
bool ixs_identity_equal(const struct ixs_identity *a, const struct ixs_identity *b);

#endif
