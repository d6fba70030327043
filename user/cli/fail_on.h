/* SPDX-License-Identifier: GPL-2.0-only */
/* The option --fail-on, which run, check and diff share. */
#ifndef IXSTAT_FAIL_ON_H
#define IXSTAT_FAIL_ON_H

#include "cli/cli.h"

/* The group's settings are a uint64_t: the set of rules for gate_status(). */
extern const struct cli_option fail_on_options[];

/* Lists the findings, for --help. */
void fail_on_print_codes(void);

#endif
