// SPDX-License-Identifier: GPL-2.0-only
#include "cpu.h"
#include "delta.h"
#include "spill.h"
#include "watch.h"

struct ixs_cpu __percpu *ixs_cpus __read_mostly;

/* The lock keeps the borrower on its CPU, and so alive. */
static void drain(struct ixs_loan *loan)
{
	lockdep_assert_held(&loan->lock);
	ixs_usage_update(&loan->tally.usage, loan->tally.task, &loan->tally.counts);
	ixs_spill_drain(loan->spill, 0, loan->tally.counts.words, loan->drained.words,
			IXS_NR_WORDS);
}

static void begin_loan(struct ixs_cpu *cpu, struct task_struct *task)
{
	struct ixs_loan *loan = &cpu->loan;
	struct ixs_tally *tally = &loan->tally;
	struct ixs_spill *spill;

	ixs_identity_read(&tally->identity, task);
	spill = ixs_spill_for_task(&tally->identity, task);
	tally->wait = IXS_NO_WAIT;
	tally->contended = 0;

	raw_spin_lock(&loan->lock);
	tally->task = task;
	ixs_usage_start(&tally->usage, task);
	loan->spill = spill;
	raw_spin_unlock(&loan->lock);
	ixs_cpu_enter(cpu, tally, task);
}

/* Interrupts off. Leaves a tally that fits no task, so that any probe refreshes it. */
void ixs_cpu_end_loan(struct ixs_cpu *cpu)
{
	struct ixs_loan *loan = &cpu->loan;

	if (!loan->spill)
		return;
	loan->tally.turns++;
	raw_spin_lock(&loan->lock);
	drain(loan);
	ixs_spill_put(loan->spill);
	loan->spill = NULL;
	raw_spin_unlock(&loan->lock);
	loan->tally.identity.cgroup = NULL;
	loan->tally.stamp_unless_watched = IXS_NO_MM;
	loan->tally.walked = NULL;
}

/* Finds @task a tally that fits its identity, or else the loan. Interrupts off. */
void ixs_cpu_place(struct ixs_cpu *cpu, struct task_struct *task)
{
	u32 stamp = ixs_stamp_before_looking(task);
	struct ixs_tally *tally = ixs_tally_adopt(task);

	if (tally)
		tally = ixs_tally_update(tally, task);
	if (tally)
		ixs_cpu_enter(cpu, tally, task);
	else
		begin_loan(cpu, task);
	cpu->tally->watches = ixs_watches_of(cpu->tally, task);
	cpu->tally->gap_left = 0;
	/* Without sys_exit, no stamp may hold. */
	cpu->tally->stamp = ixs_params.syscalls ? stamp : IXS_NO_MM;
}

/* Points the CPU at the right tally for what its task has become. */
void ixs_cpu_refresh(struct ixs_cpu *cpu)
{
	struct task_struct *task = cpu->task ?: current;
	struct super_block *walked = cpu->tally->walked;
	unsigned long flags;

	if (ixs_cpu_placed(cpu) && (task->flags & PF_EXITING))
		return;
	local_irq_save(flags);
	ixs_cpu_leave(cpu);
	ixs_cpu_place(cpu, task);
	cpu->tally->walked = walked;
	local_irq_restore(flags);
}

struct ixs_tally *ixs_cpu_verify(struct ixs_cpu *cpu, struct task_struct *task)
{
	if (!ixs_identity_holds(&cpu->tally->identity, task))
		ixs_cpu_refresh(cpu);
	return cpu->tally;
}

/* Brings the spills up to date with tasks that keep their CPU. */
void ixs_cpus_drain_loans(void)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct ixs_loan *loan = &per_cpu_ptr(ixs_cpus, id)->loan;

		/* A loan that begins this instant has nothing in it yet. */
		if (!data_race(loan->spill))
			continue;
		raw_spin_lock_irq(&loan->lock);
		if (loan->spill)
			drain(loan);
		raw_spin_unlock_irq(&loan->lock);
	}
}

void ixs_cpus_drain_slots(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		ixs_slots_drain(&per_cpu_ptr(ixs_cpus, id)->slots);
}

int ixs_cpus_init(void)
{
	unsigned int id;

	ixs_deltas_init();
	ixs_cpus = alloc_percpu(struct ixs_cpu);
	if (!ixs_cpus)
		return -ENOMEM;
	for_each_possible_cpu(id) {
		struct ixs_cpu *cpu = per_cpu_ptr(ixs_cpus, id);

		ixs_slots_init(&cpu->slots);
		raw_spin_lock_init(&cpu->loan.lock);
		cpu->loan.tally.stamp = IXS_NO_MM;
		cpu->tally = &cpu->loan.tally;
	}
	return 0;
}

/* With the probes gone, so a loan's borrower may have died unseen. */
void ixs_cpus_free(void)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct ixs_cpu *cpu = per_cpu_ptr(ixs_cpus, id);

		if (cpu->loan.spill)
			ixs_spill_put(cpu->loan.spill);
		ixs_slots_free(&cpu->slots);
	}
	free_percpu(ixs_cpus);
}
