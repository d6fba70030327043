// SPDX-License-Identifier: GPL-2.0-only
#include <linux/completion.h>
#include <linux/sched.h>

#include "lib/worker.h"

struct workqueue_struct *ixs_workqueue;

struct call {
	struct llist_node link;
	int (*function)(void *data);
	void *data;
	int result;
	struct completion done;
};

void ixs_call_queue_run(struct work_struct *work)
{
	struct ixs_call_queue *queue = container_of(work, struct ixs_call_queue, work);
	struct llist_node *calls = llist_reverse_order(llist_del_all(&queue->calls));
	struct call *call, *next;

	llist_for_each_entry_safe(call, next, calls, link) {
		mutex_lock(queue->lock);
		call->result = call->function(call->data);
		mutex_unlock(queue->lock);
		complete(&call->done);
		cond_resched();
	}
}

int ixs_worker_call(struct ixs_call_queue *queue, int (*function)(void *data), void *data)
{
	struct call call = {
		.function = function,
		.data = data,
		.done = COMPLETION_INITIALIZER_ONSTACK(call.done),
	};

	/* Every caller queues the work, so none depends on another getting this far. */
	llist_add(&call.link, &queue->calls);
	queue_work(ixs_workqueue, &queue->work);
	wait_for_completion(&call.done);
	return call.result;
}
