/* SPDX-License-Identifier: GPL-2.0-only */
/* ixstat report: recordings as a page, or as events for Perfetto. */
#ifndef IXSTAT_REPORT_REPORT_H
#define IXSTAT_REPORT_REPORT_H

int report_main(int argc, char **argv);

#endif
