// SPDX-License-Identifier: GPL-2.0-only
/* Linux 6.13 passed the io_uring_complete tracepoint a whole completion. */
#include <linux/io_uring_types.h>
#include <trace/events/io_uring.h>

void (*check)(void (*)(void *, struct io_ring_ctx *, void *, struct io_uring_cqe *)) =
	check_trace_callback_type_io_uring_complete;
