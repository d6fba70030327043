/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat record: keep the node's counters in a file. */
#ifndef IXSTAT_RECORD_H
#define IXSTAT_RECORD_H

int record_main(int argc, char **argv);

#endif
