/* SPDX-License-Identifier: GPL-2.0-only */
/* A path without its numbers, which is the same for every rank and step: "/out/step#.#". */
#ifndef IXSTAT_TRACE_SHAPE_H
#define IXSTAT_TRACE_SHAPE_H

#include <stddef.h>
#include <stdint.h>

/* For hashes that need not withstand an attack: at worst, different things are taken as equal. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t more)
{
	hash = (hash + more + 1) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

uint64_t shape_hash(const char *path, size_t length);

/* To be freed. */
char *shape_text(const char *path, size_t length);

#endif
