// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel_stat.h>
#include <linux/slab.h>
#include <linux/tick.h>

#include "arch/arch.h"
#include "count/cpu.h"
#include "rows/cpustat.h"
#include "rows/table.h"

/* The kernel's totals for one CPU. */
struct totals {
	u64 usr_ns, sys_ns, unused_ns, iowait_ns;
	u32 interrupts;
	bool valid;
};

static struct totals *seen;

/* As /proc/stat does: without a tick, only the idle loop knows the idle time. */
static u64 idle_time(u64 exact_us, u64 ticked_ns)
{
	return exact_us == -1ULL ? ticked_ns : exact_us * NSEC_PER_USEC;
}

static struct totals read_totals(unsigned int cpu)
{
	struct kernel_cpustat times;
	const u64 *of = times.cpustat;
	u64 iowait_ns;

	kcpustat_cpu_fetch(&times, cpu);
	iowait_ns = idle_time(get_cpu_iowait_time_us(cpu, NULL), of[CPUTIME_IOWAIT]);
	return (struct totals){
		.usr_ns = of[CPUTIME_USER] + of[CPUTIME_NICE],
		.sys_ns = of[CPUTIME_SYSTEM] + of[CPUTIME_IRQ] + of[CPUTIME_SOFTIRQ],
		.unused_ns = iowait_ns + idle_time(get_cpu_idle_time_us(cpu, NULL), of[CPUTIME_IDLE]),
		.iowait_ns = iowait_ns,
		/* Its CPU adds to it meanwhile, and either value will do. */
		.interrupts = data_race(kstat_cpu_irqs_sum(cpu)) + ixs_arch_interrupts(cpu),
		.valid = true,
	};
}

static void add_totals(u64 *counts, struct totals *before, struct totals now)
{
	u64 unused_ns = ixs_elapsed(before->unused_ns, now.unused_ns);
	/* The kernel moves time between idle and iowait after the fact. Neither may fall. */
	u64 iowait_ns = min(ixs_elapsed(before->iowait_ns, now.iowait_ns), unused_ns);

	if (before->valid) {
		now.unused_ns = before->unused_ns + unused_ns;
		counts[IXSTAT_USR_NS] += ixs_elapsed(before->usr_ns, now.usr_ns);
		counts[IXSTAT_SYS_NS] += ixs_elapsed(before->sys_ns, now.sys_ns);
		counts[IXSTAT_IOWAIT_NS] += iowait_ns;
		counts[IXSTAT_IDLE_NS] += unused_ns - iowait_ns;
		counts[IXSTAT_INTR] += now.interrupts - before->interrupts;
	}
	*before = now;
}

/*
 * A CPU adds up faults at each switch, so add those of the task that has it now.
 * A switch clears the task and raises csw first, and sets the task last.
 */
static void read_faults(struct ixs_cpu *cpu, u64 *counts)
{
	u64 csw = smp_load_acquire(&cpu->counts[IXSTAT_CSW]);	/* before all that it guards */
	struct task_struct *task;
	u64 minf, mjf;

	rcu_read_lock();
	task = smp_load_acquire(&cpu->task);	/* pairs with switch_in() */
	if (task) {
		minf = READ_ONCE(cpu->counts[IXSTAT_MINF]) + READ_ONCE(task->min_flt) -
		       READ_ONCE(cpu->minf_before);
		mjf = READ_ONCE(cpu->counts[IXSTAT_MJF]) + READ_ONCE(task->maj_flt) -
		      READ_ONCE(cpu->mjf_before);
		smp_rmb();	/* pairs with on_switch() */
		if (READ_ONCE(cpu->counts[IXSTAT_CSW]) == csw && READ_ONCE(cpu->task) == task) {
			counts[IXSTAT_MINF] = max(counts[IXSTAT_MINF], minf);
			counts[IXSTAT_MJF] = max(counts[IXSTAT_MJF], mjf);
		}
	}
	rcu_read_unlock();
}

static void update_row(struct ixs_row *row)
{
	struct ixs_cpu *cpu = per_cpu_ptr(ixs_cpus, row->cpu);
	u64 counts[IXSTAT_NR_COUNTERS];
	struct totals now;
	unsigned int i;

	memcpy(counts, row->of_cpu, sizeof(counts));
	for (i = 0; i < IXS_NR_TASK_COUNTERS; i++)
		counts[i] = max(counts[i], READ_ONCE(cpu->counts[i]));
	WRITE_ONCE(row->exited, !cpu_online(row->cpu));
	now = read_totals(row->cpu);
	if (row->exited) {
		/* Take its last work, but its idle clock means nothing until it is back. */
		now.unused_ns = 0;
		now.valid = false;
	} else {
		read_faults(cpu, counts);
	}
	add_totals(counts, &seen[row->cpu], now);
	for (i = 0; i < IXSTAT_NR_COUNTERS; i++)
		WRITE_ONCE(row->of_cpu[i], counts[i]);
	/* A CPU that has left keeps its row, or the rows would not add up. */
	if (!row->exited || row->changed_ns || counts[IXSTAT_CSW])
		ixs_row_touch(row);
}

void ixs_cpustat_update(void)
{
	struct ixs_row *row;

	for (row = ixs_row_from(IXSTAT_KIND_CPU, 0); row; row = ixs_row_next(row))
		update_row(row);
}

int ixs_cpustat_init(void)
{
	seen = kvcalloc(nr_cpu_ids, sizeof(*seen), GFP_KERNEL);
	return seen ? 0 : -ENOMEM;
}

void ixs_cpustat_free(void)
{
	kvfree(seen);
}
