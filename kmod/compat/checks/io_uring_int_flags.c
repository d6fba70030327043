// SPDX-License-Identifier: GPL-2.0-only
/* By Linux 7.3, a ring's task_complete had become one of its int_flags. */
#include <linux/io_uring_types.h>

struct io_ring_ctx check = { .int_flags = IO_RING_F_TASK_COMPLETE };
