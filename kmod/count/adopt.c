// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "count/adopt.h"
#include "count/cpu.h"
#include "lib/reserve.h"

/* Returns whether the task has a tally now, or is past needing one. */
static bool adopt_other(struct task_struct *task)
{
	bool settled;

	preempt_disable();
	settled = ixs_tally_find(task);
	preempt_enable();
	if (settled)
		return true;

	if (!ixs_task_trylock(task)) {
		preempt_disable();
		ixs_tally_note_refused(ixs_account_of_task(task));
		preempt_enable();
		return false;
	}
	preempt_disable();
	/* A task that counts in a fallback tally adopts itself, or its time would count twice. */
	if (ixs_cpu_has_fallback_for(task))
		ixs_tally_note_refused(ixs_account_of_task(task));
	else
		settled = ixs_tally_adopt(task) || (READ_ONCE(task->flags) & PF_EXITING);
	preempt_enable();
	task_unlock(task);
	return settled;
}

/* Gives tallies to as many tasks as there is room for. Returns how many are left. */
static unsigned int adopt_all(void)
{
	struct task_struct *process, *task;
	unsigned int left = 0;

	ixs_tally_clear_refused();
	rcu_read_lock();
	/* Under CONFIG_PROVE_RCU_LIST, for_each_thread() names a lock that is not exported. */
	for_each_process(process)
		list_for_each_entry_rcu(task, &process->signal->thread_head, thread_node)
			left += !adopt_other(task);
	rcu_read_unlock();
	return left;
}

/* The walk cannot allocate, so it takes one round for each reserve's worth. */
static unsigned int adopt_in_rounds(void)
{
	unsigned int left = UINT_MAX, before;

	do {
		before = left;
		left = adopt_all();
		cond_resched();
	} while (left && left < before && ixs_tally_room_for_refused() && !ixs_reserve_fill());

	/* Make the tasks that use a fallback tally try again. */
	ixs_epoch_advance();
	return left;
}

void ixs_adopt_existing(void)
{
	unsigned int left = adopt_in_rounds();

	ixs_tally_count_untracked(left, ixs_tally_room_for_refused());
}

/*
 * A task that runs is adopted at its next switch. This is for those that went
 * to sleep without a tally.
 */
void ixs_adopt_missed(void)
{
	if (!ixs_reserve_low() && ixs_tally_room_for_refused())
		adopt_in_rounds();
}
