// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uaccess.h>

#include "count/watch.h"
#include "trace/batch.h"
#include "trace/follow.h"
#include "trace/mute.h"
#include "trace/record.h"

bool ixs_set_lead(struct ixs_thread *thread, u32 lead)
{
	unsigned long flags;
	bool seen;

	raw_spin_lock_irqsave(&thread->lock, flags);
	seen = thread->id;
	WRITE_ONCE(thread->lead, seen ? lead : 0);
	raw_spin_unlock_irqrestore(&thread->lock, flags);
	return seen;
}

/* The thread looks for itself, so nothing has to reach another CPU. */
int ixs_mute(struct ixs_trace *trace, const struct ixstat_mute_request __user *from)
{
	struct ixstat_mute_request request;
	struct ixs_thread *thread;
	struct task_struct *task;
	int err = -ESRCH;

	if (copy_from_user(&request, from, sizeof(request)))
		return -EFAULT;
	if (request.tid > PID_MAX_LIMIT)
		return -EINVAL;
	rcu_read_lock();
	task = pid_task(find_pid_ns(request.tid, trace->reader.pid_ns), PIDTYPE_PID);
	preempt_disable();
	ixs_for_each_thread(thread, task)
		if (thread->trace == trace && ixs_set_lead(thread, request.lead))
			err = 0;
	preempt_enable();
	rcu_read_unlock();
	return err;
}

static void read_sums(u64 *sums, const struct ixs_live_counts *counts)
{
	u32 reads = 0, writes = 0;
	unsigned int bin;

	for (bin = 0; bin < IXSTAT_SIZE_BINS; bin++) {
		reads += READ_ONCE(counts->bins[bin]);
		writes += READ_ONCE(counts->bins[IXSTAT_SIZE_BINS + bin]);
	}
	sums[IXSTAT_GAP_READS] = reads;
	sums[IXSTAT_GAP_WRITES] = writes;
	sums[IXSTAT_GAP_SEEKS] = READ_ONCE(counts->of[IXSTAT_SEEKS]);
	sums[IXSTAT_GAP_READ_BYTES] = READ_ONCE(counts->of[IXSTAT_READ_BYTES]);
	sums[IXSTAT_GAP_WRITE_BYTES] = READ_ONCE(counts->of[IXSTAT_WRITE_BYTES]);
}

/* One reader cannot mute it for another, and a fallback tally has other tasks' counts too. */
static bool may_mute(struct ixs_cpu *cpu, struct ixs_thread *thread)
{
	return cpu->tally != &cpu->fallback.tally && ixs_sole_seen() == thread;
}

void ixs_gap_begin(struct ixs_cpu *cpu, struct ixs_thread *thread)
{
	struct ixs_tally *tally = cpu->tally;
	unsigned long flags;
	u32 lead;

	if (!may_mute(cpu, thread))
		return;
	raw_spin_lock_irqsave(&thread->lock, flags);
	lead = thread->lead;
	WRITE_ONCE(thread->gap_lead, lead);
	thread->gap.began = thread->entered;
	read_sums(thread->gap.before, &tally->counts);
	raw_spin_unlock_irqrestore(&thread->lock, flags);
	if (!lead)
		return;
	WRITE_ONCE(thread->entered, 0);
	tally->gap_left = IXSTAT_GAP_CALLS;
	tally->watches &= ~IXS_TRACED;
}

static void send(struct ixs_thread *thread, const struct ixs_tally *tally)
{
	u64 sums[IXSTAT_NR_GAP_SUMS];
	unsigned int i;

	read_sums(sums, &tally->counts);
	for (i = 0; i < IXSTAT_NR_GAP_SUMS; i++)
		sums[i] -= thread->gap.before[i];
	/* A tally's bins wrap. */
	sums[IXSTAT_GAP_READS] &= U32_MAX;
	sums[IXSTAT_GAP_WRITES] &= U32_MAX;
	/* They may all have been on pipes and sockets. */
	if (!ixstat_gap_calls(sums))
		return;
	ixs_batch_flush(thread, IXS_ROUTINE);
	ixs_record_gap(thread, sums);
}

void ixs_gap_send(struct ixs_thread *thread, const struct ixs_tally *tally)
{
	unsigned long flags;

	if (!READ_ONCE(thread->gap_lead))
		return;
	raw_spin_lock_irqsave(&thread->lock, flags);
	if (thread->gap_lead && thread->id)
		send(thread, tally);
	WRITE_ONCE(thread->gap_lead, 0);
	raw_spin_unlock_irqrestore(&thread->lock, flags);
}

/* If its trace has detached meanwhile, the new epoch will clear the bit again. */
void ixs_gaps_end(struct ixs_tally *tally)
{
	struct ixs_thread *thread;

	ixs_for_each_seen(thread)
		ixs_gap_send(thread, tally);
	tally->gap_left = 0;
	tally->watches |= IXS_TRACED;
}
