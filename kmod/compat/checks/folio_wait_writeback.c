// SPDX-License-Identifier: GPL-2.0-only
/* Linux 5.16 renamed the wait_on_page_writeback tracepoint. */
#include <linux/backing-dev.h>
#include <trace/events/writeback.h>

void *check = check_trace_callback_type_folio_wait_writeback;
