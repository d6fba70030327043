/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module's workqueue. Only its work items take the module's shared mutexes,
 * because a user can starve, throttle or freeze a task of their own that holds one.
 */
#ifndef IXS_WORKER_H
#define IXS_WORKER_H

#include <linux/llist.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

extern struct workqueue_struct *ixs_workqueue;

/*
 * Only for a work item, which the kernel keeps off isolated CPUs. The timer stays
 * on its CPU, since any busy CPU may be asked to run one that is free to move.
 */
static inline void ixs_queue_later(struct delayed_work *work, unsigned long delay)
{
	queue_delayed_work_on(get_cpu(), ixs_workqueue, work, delay);
	put_cpu();
}

/* Runs functions for user tasks, one at a time, with a mutex held. */
struct ixs_call_queue {
	struct mutex *lock;
	struct llist_head calls;
	struct work_struct work;
};

void ixs_call_queue_run(struct work_struct *work);

#define IXS_CALL_QUEUE(name, mutex) {					\
	.lock = &(mutex),						\
	.work = __WORK_INITIALIZER((name).work, ixs_call_queue_run),	\
}

/* Waits until the worker has called @function, and returns its result. */
int ixs_worker_call(struct ixs_call_queue *queue, int (*function)(void *data), void *data);

#endif
