// SPDX-License-Identifier: GPL-2.0-only
/* By Linux 7.3, the io_uring_queue_async_work tracepoint passed a bool. */
#include <linux/io_uring_types.h>
#include <trace/events/io_uring.h>

void (*check)(void (*)(void *, struct io_kiocb *, bool)) =
	check_trace_callback_type_io_uring_queue_async_work;
