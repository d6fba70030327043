/* SPDX-License-Identifier: GPL-2.0-only */
/* Netlink sockets that want each process's final counts. */
#ifndef IXS_SUBSCRIBERS_H
#define IXS_SUBSCRIBERS_H

#include <linux/types.h>

struct ixs_reader;
struct ixs_row;
struct sock;

/* On success, the subscription takes over the reader's references. */
int ixs_subscribe(struct sock *sk, u32 portid, const struct ixs_reader *reader);
int ixs_unsubscribe(struct sock *sk);
void ixs_subscribers_free(void);

/* Any context. */
bool ixs_subscribers_exist(void);

/* Both need ixs_table_lock. */
void ixs_subscribers_announce(const struct ixs_row *process);
void ixs_subscribers_prune(void);

#endif
