// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.7 hid an inode's times behind functions. */
#include <linux/fs.h>

void *check = inode_get_mtime;
