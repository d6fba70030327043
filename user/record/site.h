/* SPDX-License-Identifier: GPL-2.0-only */
/* What findings go by beside the counts. A recording keeps it, to be judged as it was there. */
#ifndef IXSTAT_RECORD_SITE_H
#define IXSTAT_RECORD_SITE_H

#include "findings/node.h"
#include "record/fields.h"

struct site {
	struct node node;
	const char *thresholds;	/* lines of name=value, for those that were set; or NULL */
};

extern const struct field site_fields[];

#endif
