// SPDX-License-Identifier: GPL-2.0-only
#include "cpu.h"
#include "spill.h"

struct ixs_cpu __percpu *ixs_cpus __read_mostly;

static void drain(struct ixs_loan *loan)
{
	unsigned int i;

	lockdep_assert_held(&loan->lock);
	for (i = 0; i < IXS_NR_SLOTS; i++) {
		u64 count = READ_ONCE(loan->tally.counts.slots[i]);

		if (count != loan->drained.slots[i]) {
			atomic64_add(count - loan->drained.slots[i], &loan->spill->slots[i]);
			loan->drained.slots[i] = count;
		}
	}
}

/* No task is in no cgroup, so the next probe to use this tally will refresh it. */
static void invalidate(struct ixs_loan *loan)
{
	WRITE_ONCE(loan->tally.identity.cgroup, NULL);
}

static void begin_loan(struct ixs_cpu *cpu, struct task_struct *task)
{
	struct ixs_loan *loan = &cpu->loan;
	struct ixs_spill *spill = ixs_spill_get(task);
	unsigned long flags;

	raw_spin_lock_irqsave(&loan->lock, flags);
	ixs_identity_read(&loan->tally.identity, task);
	/* The task may have been moved between the two looks at it. */
	if (spill->identity.cgroup) {
		loan->tally.identity.cgroup = spill->identity.cgroup;
		loan->tally.identity.owner = spill->identity.owner;
	}
	loan->spill = spill;
	raw_spin_unlock_irqrestore(&loan->lock, flags);
	cpu->tally = &loan->tally;
}

static void end_loan(struct ixs_loan *loan)
{
	unsigned long flags;

	if (!loan->spill)
		return;
	raw_spin_lock_irqsave(&loan->lock, flags);
	drain(loan);
	ixs_spill_put(loan->spill);
	loan->spill = NULL;
	invalidate(loan);
	raw_spin_unlock_irqrestore(&loan->lock, flags);
}

void ixs_cpu_end_loan(struct ixs_cpu *cpu)
{
	end_loan(&cpu->loan);
}

/* Finds @task somewhere to count: a tally that fits its identity, or the loan. */
void ixs_cpu_place(struct ixs_cpu *cpu, struct task_struct *task)
{
	struct ixs_tally *tally = ixs_tally_adopt(task);

	if (tally)
		tally = ixs_tally_update(tally, task);
	if (tally)
		ixs_cpu_enter(cpu, tally);
	else
		begin_loan(cpu, task);
}

/* Points the CPU at the right tally for what its task has become. */
void ixs_cpu_refresh(struct ixs_cpu *cpu)
{
	struct task_struct *task = cpu->task ?: current;
	bool placed = cpu->tally != &cpu->loan.tally || cpu->loan.spill;

	if (placed && (task->flags & PF_EXITING))
		return;
	ixs_cpu_leave(cpu);
	ixs_cpu_place(cpu, task);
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

/* Makes tasks that were adopted while they ran move over to their own tallies. */
void ixs_cpus_recall_loans(void)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct ixs_loan *loan = &per_cpu_ptr(ixs_cpus, id)->loan;

		raw_spin_lock_irq(&loan->lock);
		invalidate(loan);
		raw_spin_unlock_irq(&loan->lock);
	}
}

int ixs_cpus_init(void)
{
	unsigned int id;

	ixs_cpus = alloc_percpu(struct ixs_cpu);
	if (!ixs_cpus)
		return -ENOMEM;
	for_each_possible_cpu(id) {
		struct ixs_cpu *cpu = per_cpu_ptr(ixs_cpus, id);

		raw_spin_lock_init(&cpu->loan.lock);
		cpu->tally = &cpu->loan.tally;
	}
	return 0;
}

/* With the probes gone. */
void ixs_cpus_free(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		end_loan(&per_cpu_ptr(ixs_cpus, id)->loan);
	free_percpu(ixs_cpus);
}
