/* SPDX-License-Identifier: GPL-2.0-only */
/* Says which of the module's limits has cost rows. */
#ifndef IXSTAT_LOSSES_H
#define IXSTAT_LOSSES_H

#include <stdint.h>

/*
 * @limits has a bit for each enum ixstat_limit, and is 0 if an older module did not say.
 * Returns a clause, such as "raise the module's max_mounts", until the next call.
 */
const char *explain_limits(uint32_t limits);

#endif
