/* SPDX-License-Identifier: GPL-2.0-only */
/* Netlink sockets that want each process's final counts, or hold a watch. */
#ifndef IXS_SUBSCRIBERS_H
#define IXS_SUBSCRIBERS_H

#include <linux/types.h>

struct ixs_reader;
struct ixs_row;
struct sock;

struct ixs_subscription {
	struct sock *sk;
	u32 portid;
	bool to_syscalls;	/* or else to exits */
	pid_t root;		/* of the watch */
};

/* On success, the subscription takes over the reader's references. */
int ixs_subscribe(const struct ixs_subscription *wanted, const struct ixs_reader *reader);
int ixs_unsubscribe(struct ixs_subscription *unwanted);
void ixs_subscribers_free(void);

/* Waits until @sk has been sent the exits that the collector has seen. */
void ixs_subscribers_flush(struct sock *sk);

/* Whether any wants exits. Any context. */
bool ixs_subscribers_exist(void);

/* Needs rcu_read_lock_sched(). May return NULL. */
struct ixs_watch *ixs_subscribers_watch(struct sock *sk);

/* These need ixs_table_lock. */
void ixs_subscribers_announce(const struct ixs_row *process);
void ixs_subscribers_prune(void);

#endif
