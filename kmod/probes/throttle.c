// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU quota stops a cgroup's run queue on one CPU, whose tasks still count as queued. The
 * scheduler has no tracepoint for that, and keeps the queue private. So two hooks log when each
 * queue stopped and went on, and a task compares its wait with the logs of its queues.
 */
#include <linux/mm.h>
#include <linux/sched/prio.h>
#include <linux/slab.h>

#include "probes/probes.h"
#include "probes/throttle.h"

/* A wait that spans more stops than this is taken for an ordinary one before them. */
#define NR_STOPS	16
#define MIN_LOGS	64

struct stop {
	const void *queue;	/* only ever compared */
	u64 from, to;		/* 0 until it is over */
};

/* Queues that hash alike share one. Its lock nests inside the run-queue lock. */
static struct log {
	raw_spinlock_t lock;
	unsigned int next;
	u64 last_unthrottled;
	struct stop stops[NR_STOPS];
} *logs;

static unsigned int log_bits;

u64 ixs_last_unthrottled __cacheline_aligned;

static struct log *log_of(const void *queue)
{
	return &logs[hash_ptr(queue, log_bits)];
}

/* May return NULL. */
static struct stop *latest_stop(struct log *log, const void *queue)
{
	unsigned int age;

	lockdep_assert_held(&log->lock);
	for (age = 1; age <= NR_STOPS; age++)
		if (log->stops[(log->next - age) % NR_STOPS].queue == queue)
			return &log->stops[(log->next - age) % NR_STOPS];
	return NULL;
}

/* Run-queue lock held. The function may yet find more quota, and then no end follows. */
static IXS_FUNCTION_PROBE(on_throttle, regs)
{
	const void *queue = (void *)ftrace_regs_get_argument(regs, 0);
	struct log *log = log_of(queue);
	struct stop *stop;

	raw_spin_lock(&log->lock);
	stop = latest_stop(log, queue);
	if (!stop || stop->to)
		stop = &log->stops[log->next++ % NR_STOPS];
	*stop = (struct stop){ queue, local_clock() };
	raw_spin_unlock(&log->lock);
}

/* Run-queue lock held. From Linux 6.18 the function may give up, and is then called again. */
static IXS_FUNCTION_PROBE(on_unthrottle, regs)
{
	const void *queue = (void *)ftrace_regs_get_argument(regs, 0);
	struct log *log = log_of(queue);
	u64 now = local_clock();
	struct stop *stop;

	raw_spin_lock(&log->lock);
	stop = latest_stop(log, queue);
	if (stop)
		stop->to = now;
	WRITE_ONCE(log->last_unthrottled, now);
	raw_spin_unlock(&log->lock);
	WRITE_ONCE(ixs_last_unthrottled, now);
}

static __maybe_unused u64 stopped_since(const void *queue, u64 since)
{
	struct log *log = log_of(queue);
	struct stop *stop;
	u64 stopped_ns = 0;

	if (READ_ONCE(log->last_unthrottled) <= since)
		return 0;
	raw_spin_lock(&log->lock);
	for (stop = log->stops; stop < log->stops + NR_STOPS; stop++)
		if (stop->queue == queue && stop->to)
			stopped_ns += ixs_elapsed(max(stop->from, since), stop->to);
	raw_spin_unlock(&log->lock);
	return stopped_ns;
}

/* Interrupts off. Of nested quotas, the one that held it longest counts. */
void ixs_add_throttled(struct ixs_tally *tally, struct task_struct *task, u64 queued_at)
{
#ifdef CONFIG_CFS_BANDWIDTH
	struct sched_entity *entity;
	u64 longest = 0;

	if (task->prio < MAX_RT_PRIO)
		return;
	queued_at = max(queued_at, READ_ONCE(tally->wait.woken_at));
	for (entity = &task->se; entity->parent; entity = entity->parent)
		longest = max(longest, stopped_since(entity->cfs_rq, queued_at));
	ixs_add(&tally->counts.of[IXSTAT_THR_NS], longest);
#endif
}

int ixs_probe_throttles(void)
{
	unsigned int i;

	/* Without quotas, 0 is the true figure. */
	if (!IS_ENABLED(CONFIG_CFS_BANDWIDTH))
		return 0;
	log_bits = order_base_2(max(2 * nr_cpu_ids, (unsigned int)MIN_LOGS));
	logs = kvcalloc(BIT(log_bits), sizeof(*logs), GFP_KERNEL);
	if (!logs)
		return -ENOMEM;
	for (i = 0; i < BIT(log_bits); i++)
		raw_spin_lock_init(&logs[i].lock);
	/* The first is static, so a compiler may have inlined it. */
	if (ixs_hook_function("throttle_cfs_rq", on_throttle) ||
	    ixs_hook_function("unthrottle_cfs_rq", on_unthrottle))
		ixs_measured &= ~BIT_ULL(IXSTAT_THR_NS);
	return 0;
}

/* After every probe is gone. */
void ixs_throttles_free(void)
{
	kvfree(logs);
}
