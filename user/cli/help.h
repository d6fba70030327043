/* SPDX-License-Identifier: GPL-2.0-only */
/* What ixstat --help says around its options. */
#ifndef IXSTAT_HELP_H
#define IXSTAT_HELP_H

extern const char views_usage[], views_notes[];

void print_columns(void);

#endif
