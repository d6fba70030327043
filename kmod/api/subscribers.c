// SPDX-License-Identifier: GPL-2.0-only
/* Announcements go by unicast, since multicast cannot be filtered by owner. */
#include <linux/file.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "api/snapshot.h"
#include "api/subscribers.h"
#include "compat/compat.h"
#include "count/watch.h"
#include "lib/worker.h"
#include "probes/optional.h"
#include "probes/probes.h"
#include "rows/collect.h"

/* Each costs work at every exit. Ordinary users cannot take the last places. */
#define MAX_PER_USER		16
#define MAX_UNPRIVILEGED	448
#define MAX_SUBSCRIBERS		512
#define MAX_WATCHES_PER_USER	4

struct subscriber {
	struct list_head link;
	struct ixs_subscription to;
	struct ixs_reader reader;
	struct ixs_watch *watch;
	refcount_t users;		/* its list, its queued work, and any flush */
	struct work_struct work;
	struct sk_buff_head unsent;
	int lost;			/* an announcement was dropped, and it has not been told */
	struct rcu_head rcu;
};

/* Both change under ixs_table_lock, and are read under RCU. */
static LIST_HEAD(subscribers);
static LIST_HEAD(watchers);

static IXS_DEFINE_OPTIONAL(entries, ixs_probe_watched, ixs_unprobe_watched);

static struct ixs_call_queue calls = IXS_CALL_QUEUE(calls, ixs_table_lock);

static void put(struct subscriber *subscriber)
{
	if (!refcount_dec_and_test(&subscriber->users))
		return;
	skb_queue_purge(&subscriber->unsent);
	ixs_reader_put(&subscriber->reader);
	sock_put(subscriber->to.sk);
	kfree_rcu(subscriber, rcu);
}

/*
 * Unicast is by port, and anyone can bind the port of a socket that has just
 * closed. While its file is held, the socket cannot close.
 */
static struct file *hold_open(struct sock *sk)
{
	struct file *file = NULL;

	read_lock_bh(&sk->sk_callback_lock);
	if (sk->sk_socket)
		file = get_file_active(&sk->sk_socket->file);
	read_unlock_bh(&sk->sk_callback_lock);
	return file;
}

/*
 * Apart from the collector, because the socket's filter and waiters decide how long this
 * takes. A subscriber that has missed an announcement gets ENOBUFS from its next receive.
 */
static void send_unsent(struct work_struct *work)
{
	struct subscriber *subscriber = container_of(work, struct subscriber, work);
	unsigned int account = ixs_reader_budget(&subscriber->reader);
	struct file *file = hold_open(subscriber->to.sk);
	struct sk_buff *message;

	while (file && ixs_budget_left(&ixs_request_budget, account)) {
		u64 began_ns = ktime_get_ns();

		message = skb_dequeue(&subscriber->unsent);
		if (message) {
			genlmsg_unicast(sock_net(subscriber->to.sk), message, subscriber->to.portid);
		} else if (xchg(&subscriber->lost, 0)) {
			WRITE_ONCE(subscriber->to.sk->sk_err, ENOBUFS);
			sk_error_report(subscriber->to.sk);
		} else {
			break;
		}
		ixs_budget_charge(&ixs_request_budget, account, ktime_get_ns() - began_ns);
		cond_resched();
	}
	if (file)
		fput(file);
	put(subscriber);
}

static void queue_sending(struct subscriber *subscriber)
{
	refcount_inc(&subscriber->users);
	if (!queue_work(ixs_workqueue, &subscriber->work))
		put(subscriber);
}

static void announce(struct subscriber *subscriber, const struct ixs_row *process)
{
	unsigned int account = ixs_reader_budget(&subscriber->reader);
	struct sk_buff *message = NULL;
	u64 began_ns = ktime_get_ns();

	if (ixs_budget_left(&ixs_request_budget, account))
		message = subscriber->to.encode_exit(process, &subscriber->reader);
	/* No more may wait than the socket could take. */
	if (message && skb_queue_len_lockless(&subscriber->unsent) * message->truesize <=
		       READ_ONCE(subscriber->to.sk->sk_rcvbuf)) {
		skb_queue_tail(&subscriber->unsent, message);
	} else {
		kfree_skb(message);
		if (xchg(&subscriber->lost, 1))
			return;
	}
	queue_sending(subscriber);
	ixs_budget_charge(&ixs_request_budget, account, ktime_get_ns() - began_ns);
}

static void announce_to_all(const struct ixs_row *process)
{
	struct subscriber *subscriber;

	lockdep_assert_held(&ixs_table_lock);
	list_for_each_entry(subscriber, &subscribers, link)
		if (ixs_row_visible(process, &subscriber->reader))
			announce(subscriber, process);
}

static void cancel(struct subscriber *subscriber)
{
	list_del_rcu(&subscriber->link);
	if (list_empty(&subscribers))
		ixs_collector_on_exits(NULL);
	if (subscriber->watch) {
		ixs_watch_end(subscriber->watch);
		ixs_optional_put(&entries);
	}
	put(subscriber);
}

static void prune(struct list_head *list, bool all)
{
	struct subscriber *subscriber, *next;

	lockdep_assert_held(&ixs_table_lock);
	list_for_each_entry_safe(subscriber, next, list, link)
		if (all || sock_flag(subscriber->to.sk, SOCK_DEAD))
			cancel(subscriber);
		else if (READ_ONCE(subscriber->lost) || !skb_queue_empty_lockless(&subscriber->unsent))
			queue_sending(subscriber);	/* its budget had run out */
}

/* Nothing tells us when a socket is closed, so look each second. */
static void on_prune(struct work_struct *work)
{
	mutex_lock(&ixs_table_lock);
	prune(&subscribers, false);
	prune(&watchers, false);
	if (!list_empty(&subscribers) || !list_empty(&watchers))
		ixs_queue_later(to_delayed_work(work), round_jiffies_relative(HZ));
	mutex_unlock(&ixs_table_lock);
}

static DECLARE_DELAYED_WORK(prune_work, on_prune);

static struct subscriber *find(struct list_head *list, struct sock *sk)
{
	struct subscriber *subscriber;

	list_for_each_entry_rcu(subscriber, list, link,
				rcu_read_lock_sched_held() || lockdep_is_held(&ixs_table_lock))
		if (subscriber->to.sk == sk)
			return subscriber;
	return NULL;
}

void ixs_subscribers_flush(struct sock *sk)
{
	struct subscriber *subscriber;

	rcu_read_lock_sched();
	subscriber = find(&subscribers, sk);
	if (subscriber && !refcount_inc_not_zero(&subscriber->users))
		subscriber = NULL;
	rcu_read_unlock_sched();
	if (!subscriber)
		return;
	flush_work(&subscriber->work);
	put(subscriber);
}

static bool has_room_for(struct list_head *list, const struct ixs_reader *reader)
{
	struct subscriber *subscriber;
	unsigned int all = 0, own = 0;

	list_for_each_entry(subscriber, list, link) {
		all++;
		own += ixs_same_user(&subscriber->reader, reader);
	}
	if (reader->privileged)
		return all < MAX_SUBSCRIBERS;
	return all < MAX_UNPRIVILEGED &&
	       own < (list == &watchers ? MAX_WATCHES_PER_USER : MAX_PER_USER);
}

static int add(void *data)
{
	struct subscriber *subscriber = data;
	struct list_head *list = subscriber->watch ? &watchers : &subscribers;

	prune(list, false);
	if (find(list, subscriber->to.sk))
		return -EALREADY;
	if (!has_room_for(list, &subscriber->reader) ||
	    (subscriber->watch && !ixs_watch_begin(subscriber->watch)))
		return -EUSERS;
	sock_hold(subscriber->to.sk);
	refcount_set(&subscriber->users, 1);
	INIT_WORK(&subscriber->work, send_unsent);
	skb_queue_head_init(&subscriber->unsent);
	list_add_tail_rcu(&subscriber->link, list);
	if (list == &subscribers)
		ixs_collector_on_exits(announce_to_all);
	ixs_queue_later(&prune_work, HZ);
	return 0;
}

static int start(struct subscriber *subscriber)
{
	bool watches = subscriber->watch;
	int err = watches ? ixs_optional_get(&entries) : 0;

	if (err)
		return err;
	err = ixs_worker_call(&calls, add, subscriber);
	if (err && watches)
		ixs_optional_put(&entries);
	return err;
}

/* The memory is allocated here, so that the caller's cgroup pays for it. */
int ixs_subscribe(const struct ixs_subscription *wanted, const struct ixs_reader *reader)
{
	struct subscriber *subscriber;
	struct ixs_watch *watch;
	int err = ixs_budget_take(ixs_reader_budget(reader));

	if (err)
		return err;
	watch = wanted->to_syscalls ? ixs_watch_alloc(reader, wanted->sk, wanted->root) : NULL;
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	subscriber = kmalloc(sizeof(*subscriber), GFP_KERNEL_ACCOUNT);
	if (subscriber)
		*subscriber = (struct subscriber){
			.to = *wanted,
			.reader = *reader,
			.watch = watch,
		};
	err = subscriber ? start(subscriber) : -ENOMEM;
	if (err) {
		ixs_watch_free(watch);
		kfree(subscriber);
	}
	return err;
}

static struct subscriber *find_subscription(const struct ixs_subscription *subscription)
{
	return find(subscription->to_syscalls ? &watchers : &subscribers, subscription->sk);
}

static int remove(void *data)
{
	struct subscriber *subscriber = find_subscription(data);

	if (subscriber)
		cancel(subscriber);
	return subscriber ? 0 : -ENOENT;
}

int ixs_unsubscribe(struct ixs_subscription *unwanted)
{
	unsigned int account = 0;
	struct subscriber *subscriber;

	rcu_read_lock_sched();
	subscriber = find_subscription(unwanted);
	if (subscriber)
		account = ixs_reader_budget(&subscriber->reader);
	rcu_read_unlock_sched();
	if (!subscriber)
		return -ENOENT;
	return ixs_budget_take(account) ?: ixs_worker_call(&calls, remove, unwanted);
}

void ixs_subscribers_free(void)
{
	cancel_delayed_work_sync(&prune_work);
	mutex_lock(&ixs_table_lock);
	prune(&subscribers, true);
	prune(&watchers, true);
	mutex_unlock(&ixs_table_lock);
	ixs_optional_exit(&entries);
}
