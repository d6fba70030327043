/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a struct that is mostly zeros and small numbers in a tenth of its size. */
#ifndef IXSTAT_PACKING_H
#define IXSTAT_PACKING_H

#include <stddef.h>

/* @size is a multiple of 8. Returns what unpack() takes, for the caller to free. */
void *pack(const void *object, size_t size);
void unpack(void *object, size_t size, const void *packed);

#endif
