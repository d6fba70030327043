/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IXS_NETLINK_H
#define IXS_NETLINK_H

#include "snapshot.h"

struct sk_buff *ixs_netlink_exit_message(const struct ixs_row *process,
					 const struct ixs_reader *reader);

int ixs_netlink_register(void);
void ixs_netlink_unregister(void);

#endif
