/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sample is written as its difference from the last, so losing one frame loses
 * the ones after it too. So one wrong byte is repaired, by means of the checksums.
 */
#ifndef IXSTAT_RECORD_REPAIR_H
#define IXSTAT_RECORD_REPAIR_H

#include <stddef.h>
#include <stdint.h>

/* These return the offset of the byte that they repaired, or one of: */
#define INTACT		(-1)
#define BEYOND_REPAIR	(-2)

long repair_header(void *header, size_t size);
long repair_payload(uint8_t *payload, size_t size, uint32_t crc, uint32_t adler);

#endif
