// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.13 moved a request's task into its struct io_uring_task. */
#include <linux/io_uring_types.h>

int check = sizeof(((struct io_kiocb *)0)->tctx->task->pid);
