// SPDX-License-Identifier: GPL-2.0-only
/* Linux 5.19 added the contention_begin and contention_end tracepoints. */
#include <trace/events/lock.h>

void *check = check_trace_callback_type_contention_begin;
