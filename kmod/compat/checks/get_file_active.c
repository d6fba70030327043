// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.7 made struct file type-safe by RCU, and added get_file_active(). */
#include <linux/fs.h>

void *check = get_file_active;
