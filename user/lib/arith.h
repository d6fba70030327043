/* SPDX-License-Identifier: GPL-2.0-only */
/* Arithmetic that stays in range, whatever numbers a recording holds. */
#ifndef IXSTAT_ARITH_H
#define IXSTAT_ARITH_H

#include <stdint.h>

/* Returns a - b, or 0 if b is larger. */
static inline uint64_t less(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline uint64_t whole_ns(double ns)
{
	return ns < 0x1p64 ? (uint64_t)ns : UINT64_MAX;
}

/* Returns a / b, or 0 if b is not positive. */
static inline double ratio(double a, double b)
{
	return b > 0 ? a / b : 0;
}

#endif
