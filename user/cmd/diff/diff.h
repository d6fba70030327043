/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat diff: what changed between two runs. */
#ifndef IXSTAT_DIFF_H
#define IXSTAT_DIFF_H

int diff_main(int argc, char **argv);

#endif
