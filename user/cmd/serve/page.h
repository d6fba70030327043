/* SPDX-License-Identifier: GPL-2.0-only */
/* The metrics in Prometheus's text format. */
#ifndef IXSTAT_SERVE_PAGE_H
#define IXSTAT_SERVE_PAGE_H

#include "cmd/serve/metrics.h"
#include "lib/buffer.h"

#define PAGE_TYPE		"text/plain; version=0.0.4; charset=utf-8"
#define NR_OWN_METRICS		15
#define NR_BREACH_METRICS	2

/* In place of a uid. */
#define EVERYONE		NO_ID

/*
 * The series of one user, or all. The caller frees its data. Finished series are timed
 * from their first page for everyone, by @now_ns.
 */
struct buffer page_make(struct metrics *metrics, uint32_t uid, uint64_t now_ns);

#endif
