/* SPDX-License-Identifier: GPL-2.0-only */
/* The metrics in Prometheus's text exposition format. */
#ifndef IXSTAT_SERVE_EXPOSITION_H
#define IXSTAT_SERVE_EXPOSITION_H

#include "cmd/serve/metrics.h"
#include "lib/buffer.h"

#define EXPOSITION_TYPE		"text/plain; version=0.0.4; charset=utf-8"
#define NR_OWN_METRICS		15
#define NR_BREACH_METRICS	2

/* In place of a uid. */
#define EVERYONE		NO_ID

/*
 * Writes the series of one user, or of EVERYONE. The caller frees the data. Only a
 * scrape for EVERYONE starts the time for which a finished series lingers.
 */
struct buffer exposition_make(struct metrics *metrics, uint32_t uid, uint64_t now_ns);

#endif
