/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat replay: do a recorded run's file calls again. */
#ifndef IXSTAT_REPLAY_H
#define IXSTAT_REPLAY_H

int replay_main(int argc, char **argv);

#endif
