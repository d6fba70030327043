/* SPDX-License-Identifier: GPL-2.0-only */
/* The one place that numbers a release. The packages and man pages read it too. */
#ifndef IXSTAT_RELEASE_H
#define IXSTAT_RELEASE_H

#define IXSTAT_RELEASE	"0.1.0"

#endif
