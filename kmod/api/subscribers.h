/* SPDX-License-Identifier: GPL-2.0-only */
/* Netlink sockets that want each process's final counts, or hold a watch. */
#ifndef IXS_SUBSCRIBERS_H
#define IXS_SUBSCRIBERS_H

#include <linux/types.h>

struct ixs_reader;
struct ixs_row;
struct sk_buff;
struct sock;

struct ixs_subscription {
	struct sock *sk;
	u32 portid;
	bool to_syscalls;	/* or else to exits */
	pid_t root;		/* of the watch */
	/* May return NULL. */
	struct sk_buff *(*encode_exit)(const struct ixs_row *process, const struct ixs_reader *reader);
};

/* On success, the subscription takes over the reader's references. */
int ixs_subscribe(const struct ixs_subscription *wanted, const struct ixs_reader *reader);
int ixs_unsubscribe(struct ixs_subscription *unwanted);
void ixs_subscribers_free(void);

/* Waits until @sk has been sent the exits that the collector has seen. */
void ixs_subscribers_flush(struct sock *sk);

#endif
