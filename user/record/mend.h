/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sample is written as its difference from the last, so losing one frame loses
 * those behind it too. One wrong byte need not: the checksums say what it was.
 */
#ifndef IXSTAT_RECORD_MEND_H
#define IXSTAT_RECORD_MEND_H

#include <stddef.h>
#include <stdint.h>

/* These return the place of the byte that they put right, or one of: */
#define INTACT		(-1)
#define BEYOND_REPAIR	(-2)

long mend_header(void *header, size_t size);
long mend_payload(uint8_t *payload, size_t size, uint32_t crc, uint32_t adler);

#endif
