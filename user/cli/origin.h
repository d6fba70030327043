/* SPDX-License-Identifier: GPL-2.0-only */
/* The options -f, --from and --to. Their settings are a struct origin. */
#ifndef IXSTAT_CLI_ORIGIN_H
#define IXSTAT_CLI_ORIGIN_H

#include "cli/cli.h"
#include "source/playback.h"

extern const struct cli_option origin_options[];

/* The same without -f, for a command whose operands are the recordings. */
#define window_options	(origin_options + 1)

/* Exits if --from or --to was given without -f. */
void origin_check(const struct origin *origin);

#endif
