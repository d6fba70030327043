/* SPDX-License-Identifier: GPL-2.0-only */
/* The groups of options that several commands share. */
#ifndef IXSTAT_CLI_GROUPS_H
#define IXSTAT_CLI_GROUPS_H

#include "cli/cli.h"
#include "source/playback.h"

/* -f, --from and --to. Their settings are a struct origin. */
extern const struct cli_option origin_options[];

/* The same without -f, for a command whose operands are the recordings. */
#define window_options	(origin_options + 1)

/* Exits if --from or --to was given without -f. */
void origin_check(const struct origin *origin);

/* --fail-on. Its settings are a uint64_t: the set of rules for gate_status(). */
extern const struct cli_option fail_on_options[];

/* Lists the findings, for --help. */
void fail_on_print_codes(void);

#endif
