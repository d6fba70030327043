// SPDX-License-Identifier: GPL-2.0-only
/* By Linux 6.12, a file mapped from an overlay kept the path that its user knows apart. */
#include <linux/fs.h>

void *check = file_user_path;
