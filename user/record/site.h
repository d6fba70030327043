/* SPDX-License-Identifier: GPL-2.0-only */
/* What findings go by beside the counts. A recording keeps it, to be judged as it was there. */
#ifndef IXSTAT_RECORD_SITE_H
#define IXSTAT_RECORD_SITE_H

#include "model/node.h"
#include "record/fields.h"

struct site {
	struct node node;
	const char *thresholds;	/* lines of name=value, for those that were set; or NULL */
	const char *machine, *kernel;	/* as uname -m and -r give them; may be NULL */
	const char *release;	/* of the ixstat that measured it; likewise */
};

extern const struct field site_fields[];

/* This node's, once its configuration has been loaded. See node_measure(). */
void site_measure(struct site *site);

/* Findings go by its thresholds from now on, and over them by the file @config, unless NULL. */
void site_adopt(const struct site *site, const char *config);

#endif
