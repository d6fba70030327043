// SPDX-License-Identifier: GPL-2.0-only
#include "record/site.h"

#define SITE(tag, type, member)	FIELD(tag, type, struct site, member)

const struct field site_fields[] = {
	SITE(1, NUMBER, node.cpus),
	SITE(2, NUMBER, node.small_bytes),
	SITE(3, NUMBER, node.syscall_ns),
	SITE(4, NUMBER, node.switch_ns),
	SITE(5, NUMBER, node.page_read_ns),
	SITE(6, NUMBER, node.page_write_ns),
	SITE(7, CHARS, node.mitigations),
	SITE(8, TEXT, thresholds),
	SITE(9, NUMBER, node.timing_ns),
	SITE(10, TEXT, machine),
	SITE(11, TEXT, kernel),
	SITE(12, TEXT, release),
	{}
};
