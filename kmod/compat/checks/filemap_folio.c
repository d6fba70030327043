// SPDX-License-Identifier: GPL-2.0-only
/* Linux 5.17 passed folios to the page cache's tracepoints. */
#include <linux/fs.h>
#include <trace/events/filemap.h>

void (*check)(void (*)(void *, struct folio *)) =
	check_trace_callback_type_mm_filemap_add_to_page_cache;
