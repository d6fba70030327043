/* SPDX-License-Identifier: GPL-2.0-only */
/* What findings need besides the counts. A recording keeps it, so any machine finds the same. */
#ifndef IXSTAT_RECORD_SITE_H
#define IXSTAT_RECORD_SITE_H

#include "model/node.h"
#include "record/fields.h"

struct site {
	struct node_facts node;
	const char *thresholds;	/* lines of name=value, for those that were set; or NULL */
	const char *machine, *kernel;	/* as uname -m and -r give them; may be NULL */
	const char *release;	/* of the ixstat that measured it; likewise */
};

extern const struct field site_fields[];

#endif
