/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A made-up module on a made-up node. What happens in each second depends on nothing
 * but the seed, so two programs that look at different times see one history.
 */
#ifndef IXSTAT_WORLD_H
#define IXSTAT_WORLD_H

#include "source/module.h"

/* "uring" or "syscalls", for a module that cannot count those. */
extern const char *world_blind_spot;

/* Loads the module, on a node with so many threads that never exit, a tenth of them busy. */
void world_load(uint64_t time_ns, unsigned int seed, unsigned int threads, bool churn);

/* What happens in one second, which ends at @time_ns. */
void world_tick(uint64_t time_ns);

/* Answers as module_read() does. */
void world_read(const struct module *module, struct ledger *ledger, uint64_t time_ns);

#endif
