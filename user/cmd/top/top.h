/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat top: the live screen. */
#ifndef IXSTAT_TOP_H
#define IXSTAT_TOP_H

int top_main(int argc, char **argv);

#endif
