// SPDX-License-Identifier: GPL-2.0-only
/* Linux 5.14 had ramfs, kernfs and configfs share one set of operations. */
#include <linux/fs.h>

const void *check = &ram_aops;
