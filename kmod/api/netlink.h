/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IXS_NETLINK_H
#define IXS_NETLINK_H

int ixs_netlink_register(void);
void ixs_netlink_unregister(void);

#endif
