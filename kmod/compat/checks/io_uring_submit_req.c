// SPDX-License-Identifier: GPL-2.0-only
/* By Linux 6.12, the io_uring_submit_sqe tracepoint had become io_uring_submit_req. */
#include <linux/io_uring_types.h>
#include <trace/events/io_uring.h>

void (*check)(void (*)(void *, struct io_kiocb *)) = check_trace_callback_type_io_uring_submit_req;
