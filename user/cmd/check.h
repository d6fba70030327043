/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat check: the findings of every job on the node, from the counters. */
#ifndef IXSTAT_CHECK_H
#define IXSTAT_CHECK_H

int check_main(int argc, char **argv);

#endif
