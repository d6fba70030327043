// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/findings/context.h"
#include "analysis/states.h"

/* Below these shares of the busy time, a difference is noise and a bound says nothing. */
#define DIFFERENCE	0.01
#define BOUND		0.05

void states_add(struct states *sum, const struct profile *profile)
{
	const struct sleeps *listed = figures_sleeps(&profile->figures);
	const struct counts total = profile_total(profile);
	uint64_t states_ns = counts_sum(&total, STATE_COUNTERS), unseen = unseen_on_files(&profile->status);
	uint64_t io_ns = unseen & BIT(IXSTAT_IO_NS) ? total.of[IXSTAT_IO_NS] : listed->io_ns;
	uint64_t awake_ns = less(figures_total(&profile->figures).ns, io_ns + listed->flt_ns);
	const struct process *process;

	list_for_each(process, &profile->processes)
		sum->threads += process->threads;
	sum->all_ns += max_u64(profile->threads_ns, states_ns);
	sum->stateless_ns += less(profile->threads_ns, states_ns);
	sum->io_ns += less(total.of[IXSTAT_IO_NS], io_ns + profile->exit_io_ns);
	sum->exit_io_ns += profile->exit_io_ns;
	sum->flt_ns += unseen & BIT(IXSTAT_FLT_NS) ? 0 : less(total.of[IXSTAT_FLT_NS], listed->flt_ns);
	sum->sys_ns += profile->status.lost_calls ? 0 : less(total.of[IXSTAT_SYS_NS], awake_ns);
	sum->reader_ns += whole_ns(reader_effect(&total, profile->reader_ns).waiting_ns);
}

static uint64_t if_above(uint64_t ns, double share, uint64_t whole)
{
	return (double)ns > share * (double)whole ? ns : 0;
}

#define STATE(id, key, text)	{ #key, text, total->of[IXSTAT_##id], total->measured & BIT(IXSTAT_##id), false }
#define PART(ns, share, text)	{ "", text, if_above(ns, share, busy_ns), true, true }

size_t state_lines(struct state_line lines[MAX_STATE_LINES], const struct states *states,
		   const struct counts *total)
{
	const uint64_t busy_ns = counts_sum(total, BUSY_COUNTERS);
	const struct state_line all[] = {
		STATE(USR_NS, usr_ns, "on a CPU, in user mode"),
		STATE(SYS_NS, sys_ns, "on a CPU, in the kernel"),
		PART(states->sys_ns, BOUND, "at least this much of it outside file calls"),
		STATE(LAT_NS, lat_ns, "waiting for a CPU"),
		PART(total->of[IXSTAT_THR_NS], 0, "held back by a CPU quota"),
		PART(states->reader_ns, BOUND, "ixstat itself may have caused up to this much"),
		STATE(IO_NS, io_ns, "asleep in file calls"),
		PART(total->of[IXSTAT_FLK_NS], 0, "on file locks"),
		PART(states->exit_io_ns, DIFFERENCE, "at exit, closing files that were left open"),
		PART(states->io_ns, DIFFERENCE, "in calls that no table below has"),
		STATE(FLT_NS, flt_ns, "asleep in page faults"),
		PART(states->flt_ns, DIFFERENCE, "on no file below, as when swapping"),
		STATE(LCK_NS, lck_ns, "asleep on futexes, for other threads"),
		STATE(IPC_NS, ipc_ns, "asleep on pipes, sockets, terminals or children"),
		STATE(SLP_NS, slp_ns, "asleep in other ways, such as on timers"),
		{ "", "in a state that ixstat did not see", if_above(states->stateless_ns, DIFFERENCE, states->all_ns),
		  true, false },
	};
	size_t length = 0;

	_Static_assert(ARRAY_SIZE(all) <= MAX_STATE_LINES, "the lines must fit");
	for (size_t i = 0; states->all_ns && i < ARRAY_SIZE(all); i++)
		if (all[i].ns || !all[i].measured)
			lines[length++] = all[i];
	return length;
}
