// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <stdbool.h>
#include <string.h>

#include "record/format.h"

#define ADLER_MODULUS	65521

static bool has_right_crc(const uint8_t *header, size_t size)
{
	__le32 crc;

	memcpy(&crc, header + size - sizeof(crc), sizeof(crc));
	return le32toh(crc) == header_crc(header, size);
}

/* A header is short enough to try every value of every byte. */
long repair_header(void *header, size_t size)
{
	uint8_t *bytes = header;

	if (has_right_crc(bytes, size))
		return INTACT;
	for (size_t at = 0; at < size; at++) {
		for (int tries = 0; tries <= UINT8_MAX; tries++) {
			bytes[at]++;
			if (has_right_crc(bytes, size))
				return (long)at;
		}
	}
	return BEYOND_REPAIR;
}

/* How a CRC changes when one byte does, with @behind more bytes after it. */
static uint32_t crc_change(uint8_t from, uint8_t to, size_t behind)
{
	return crc32_combine(crc32(0, &from, 1) ^ crc32(0, &to, 1), 0, (z_off_t)behind);
}

static uint32_t shortfall(uint16_t wanted, uint16_t found)
{
	return (wanted + ADLER_MODULUS - found) % ADLER_MODULUS;
}

/*
 * Adler-32 is the sum of the bytes, which says by how much one is off, and their sum
 * weighted by distance from the end, which says where. The CRC has to agree.
 */
long repair_payload(uint8_t *payload, size_t size, uint32_t crc, uint32_t adler)
{
	uint32_t crc_error = crc ^ crc32(0, payload, size), found, step, weighted;

	if (!crc_error)
		return INTACT;
	found = adler32(1, payload, size);
	step = shortfall(adler, found);
	weighted = shortfall(adler >> 16, found >> 16);
	for (size_t distance = 1; step && distance <= size; distance++) {
		uint8_t *byte = payload + size - distance;
		uint32_t right = (*byte + step) % ADLER_MODULUS;

		if (distance * step % ADLER_MODULUS == weighted && right <= UINT8_MAX &&
		    crc_change(*byte, right, distance - 1) == crc_error) {
			*byte = right;
			return byte - payload;
		}
	}
	return BEYOND_REPAIR;
}
