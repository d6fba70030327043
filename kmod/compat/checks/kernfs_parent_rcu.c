// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.15 put a kernfs node's parent under RCU, and renamed it. */
#include <linux/kernfs.h>

const size_t check = offsetof(struct kernfs_node, __parent);
