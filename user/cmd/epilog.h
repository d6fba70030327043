/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat epilog: what a Slurm job did on this node, in a file for its owner. */
#ifndef IXSTAT_EPILOG_H
#define IXSTAT_EPILOG_H

int epilog_main(int argc, char **argv);

#endif
