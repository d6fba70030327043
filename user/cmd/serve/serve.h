/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat serve: metrics for Prometheus, and checks of limits. */
#ifndef IXSTAT_SERVE_H
#define IXSTAT_SERVE_H

int serve_main(int argc, char **argv);

#endif
