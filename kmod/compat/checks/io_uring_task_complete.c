// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.2 began to leave some of a worker's completions to the submitter. */
#include <linux/io_uring_types.h>

struct io_ring_ctx check = { .task_complete = 1 };
