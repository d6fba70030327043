// SPDX-License-Identifier: GPL-2.0-only
/* Announcements go by unicast, since multicast cannot be filtered by owner. */
#include <linux/file.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "compat/compat.h"
#include "netlink.h"
#include "subscribers.h"
#include "watch.h"

/* Each costs work at every exit. Ordinary users cannot take the last places. */
#define MAX_PER_USER		16
#define MAX_UNPRIVILEGED	448
#define MAX_SUBSCRIBERS		512
#define MAX_WATCHES_PER_USER	4

struct subscriber {
	struct list_head link;
	struct sock *sk;
	u32 portid;
	struct ixs_reader reader;
	struct ixs_watch *watch;
};

/* Both under ixs_table_lock. */
static LIST_HEAD(subscribers);
static LIST_HEAD(watchers);

bool ixs_subscribers_exist(void)
{
	return !list_empty(&subscribers);
}

static void cancel(struct subscriber *subscriber)
{
	list_del(&subscriber->link);
	if (subscriber->watch)
		ixs_watch_end(subscriber->watch);
	ixs_reader_put(&subscriber->reader);
	sock_put(subscriber->sk);
	kfree(subscriber);
}

static void prune(struct list_head *list, bool all)
{
	struct subscriber *subscriber, *next;

	lockdep_assert_held(&ixs_table_lock);
	list_for_each_entry_safe(subscriber, next, list, link)
		if (all || sock_flag(subscriber->sk, SOCK_DEAD))
			cancel(subscriber);
}

void ixs_subscribers_prune(void)
{
	prune(&subscribers, false);
	prune(&watchers, false);
}

static struct subscriber *find(struct list_head *list, struct sock *sk)
{
	struct subscriber *subscriber;

	list_for_each_entry(subscriber, list, link)
		if (subscriber->sk == sk)
			return subscriber;
	return NULL;
}

struct ixs_watch *ixs_subscribers_watch(struct sock *sk)
{
	struct subscriber *watcher = find(&watchers, sk);

	return watcher ? watcher->watch : NULL;
}

static bool has_room_for(struct list_head *list, const struct ixs_reader *reader)
{
	struct subscriber *subscriber;
	unsigned int all = 0, own = 0;

	list_for_each_entry(subscriber, list, link) {
		all++;
		own += uid_eq(subscriber->reader.cred->euid, reader->cred->euid);
	}
	if (reader->privileged)
		return all < MAX_SUBSCRIBERS;
	return all < MAX_UNPRIVILEGED &&
	       own < (list == &watchers ? MAX_WATCHES_PER_USER : MAX_PER_USER);
}

static int add(const struct ixs_subscription *wanted, const struct ixs_reader *reader)
{
	struct list_head *list = wanted->to_syscalls ? &watchers : &subscribers;
	struct subscriber *subscriber;
	struct ixs_watch *watch;

	ixs_subscribers_prune();
	if (find(list, wanted->sk))
		return -EALREADY;
	if (!has_room_for(list, reader))
		return -EUSERS;
	subscriber = kmalloc(sizeof(*subscriber), GFP_KERNEL);
	if (!subscriber)
		return -ENOMEM;
	watch = wanted->to_syscalls ? ixs_watch_begin(reader, wanted->root) : NULL;
	if (IS_ERR(watch)) {
		kfree(subscriber);
		return PTR_ERR(watch);
	}
	sock_hold(wanted->sk);
	*subscriber = (struct subscriber){
		.sk = wanted->sk,
		.portid = wanted->portid,
		.reader = *reader,
		.watch = watch,
	};
	list_add_tail(&subscriber->link, list);
	return 0;
}

int ixs_subscribe(const struct ixs_subscription *wanted, const struct ixs_reader *reader)
{
	int err;

	if (mutex_lock_killable(&ixs_table_lock))
		return -EINTR;
	err = add(wanted, reader);
	mutex_unlock(&ixs_table_lock);
	return err;
}

int ixs_unsubscribe(struct sock *sk, bool from_syscalls)
{
	struct subscriber *subscriber;

	if (mutex_lock_killable(&ixs_table_lock))
		return -EINTR;
	subscriber = find(from_syscalls ? &watchers : &subscribers, sk);
	if (subscriber)
		cancel(subscriber);
	mutex_unlock(&ixs_table_lock);
	return subscriber ? 0 : -ENOENT;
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

/* Never waits. A subscriber that misses one gets ENOBUFS from its next receive. */
static void announce(struct subscriber *subscriber, const struct ixs_row *process)
{
	struct file *file = hold_open(subscriber->sk);
	struct sk_buff *message;

	if (!file)
		return;
	message = ixs_netlink_exit_message(process, &subscriber->reader);
	if (message) {
		genlmsg_unicast(sock_net(subscriber->sk), message, subscriber->portid);
	} else {
		WRITE_ONCE(subscriber->sk->sk_err, ENOBUFS);
		sk_error_report(subscriber->sk);
	}
	fput(file);
}

void ixs_subscribers_announce(const struct ixs_row *process)
{
	struct subscriber *subscriber;

	lockdep_assert_held(&ixs_table_lock);
	list_for_each_entry(subscriber, &subscribers, link)
		if (ixs_row_visible(process, &subscriber->reader))
			announce(subscriber, process);
}

void ixs_subscribers_free(void)
{
	mutex_lock(&ixs_table_lock);
	prune(&subscribers, true);
	prune(&watchers, true);
	mutex_unlock(&ixs_table_lock);
}
