/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each CPU's own counts, and its pointer to the running task's tally. The
 * pointer is set once a switch, so that no other probe has to look anything up.
 * The inline functions and those for probes need preemption off, and no
 * interrupt handler calls them.
 */
#ifndef IXS_CPU_H
#define IXS_CPU_H

#include <linux/percpu.h>

#include "tally.h"

/* A tally on loan to whichever running task has none, and drained into a spill. */
struct ixs_loan {
	struct ixs_tally tally;
	raw_spinlock_t lock;		/* protects the rest; nests inside the run-queue lock */
	struct ixs_spill *spill;
	struct ixs_counts drained;
};

struct ixs_cpu {
	struct ixs_tally *tally;	/* never NULL */
	struct task_struct *task;	/* NULL until the CPU first switches */
	u64 counts[IXSTAT_NR_COUNTERS];
	struct ixs_loan loan;
};

extern struct ixs_cpu __percpu *ixs_cpus;

/* Idle injection threads have PF_IDLE too, but they are tasks like any other. */
static __always_inline bool ixs_is_idle(struct task_struct *task)
{
	return !task->pid;
}

void ixs_cpu_place(struct ixs_cpu *cpu, struct task_struct *task);
void ixs_cpu_end_loan(struct ixs_cpu *cpu);
void ixs_cpu_refresh(struct ixs_cpu *cpu);

static __always_inline void ixs_cpu_enter(struct ixs_cpu *cpu, struct ixs_tally *tally)
{
	WRITE_ONCE(tally->turns, tally->turns + 1);
	cpu->tally = tally;
}

static __always_inline void ixs_cpu_leave(struct ixs_cpu *cpu)
{
	struct ixs_tally *tally = cpu->tally;

	if (unlikely(tally == &cpu->loan.tally))
		ixs_cpu_end_loan(cpu);
	else	/* Pairs with the collector: who sees the turn end sees its counts. */
		smp_store_release(&tally->turns, tally->turns + 1);
}

/* The tally of the running @task, which is not the idle task. */
static __always_inline struct ixs_tally *ixs_cpu_tally(struct ixs_cpu *cpu,
						       struct task_struct *task)
{
	if (unlikely(!ixs_identity_holds(&cpu->tally->identity, task)))
		ixs_cpu_refresh(cpu);
	return cpu->tally;
}

/* For the collector. */
int ixs_cpus_init(void);
void ixs_cpus_drain_loans(void);
void ixs_cpus_recall_loans(void);
void ixs_cpus_free(void);

#endif
