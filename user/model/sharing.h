/* SPDX-License-Identifier: GPL-2.0-only */
/* Which file systems other nodes use too, by their type and by the site's settings. */
#ifndef IXSTAT_SHARING_H
#define IXSTAT_SHARING_H

#include "model/names.h"

/*
 * Adds to @rules that the types and mount points in @list are @verdict, which is "shared"
 * or "local". Returns NULL, or what is wrong. Free the rules with list_free().
 */
const char *sharing_add_rules(struct list *rules, const char *verdict, const char *list);

/* Moves @rules into use, in place of any earlier ones. */
void sharing_use_rules(struct list *rules);

bool is_shared(const struct filesystem *filesystem);

/* Its source, if that names it on every node, as server:/export does. Otherwise NULL. */
const char *shared_source(const struct filesystem *filesystem);

#endif
