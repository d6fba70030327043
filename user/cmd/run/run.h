/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat run: follow a command or a job, and report on its files. */
#ifndef IXSTAT_RUN_H
#define IXSTAT_RUN_H

int run_main(int argc, char **argv);

#endif
