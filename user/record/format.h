/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording is a header and then frames. Documentation/reference/formats.md has
 * the details. Old recordings must open for ever, so add numbers here but never change one.
 */
#ifndef IXSTAT_RECORD_FORMAT_H
#define IXSTAT_RECORD_FORMAT_H

#include <linux/types.h>
#include <stddef.h>
#include <stdint.h>
#include <zlib.h>

#define RECORDING_MAGIC		"\x89IXSTAT\n"

/* Rises only when an old reader would misread. New frames, items and fields leave it alone. */
#define RECORDING_VERSION	1

enum recording_kind {
	RECORDING_OF_NODE = 1,
	RECORDING_OF_RUN,
};

struct file_header {
	char magic[8];
	__le32 version;
	__le32 kind;
	__le32 marker;		/* random, so that no name in a payload can pass for a frame */
	__le32 header_crc;
};

enum frame_type {
	FRAME_END = 1,		/* the writer closed the file */
	FRAME_KEY_SAMPLE,
	FRAME_SAMPLE,
	FRAME_RUN_FACTS,
	FRAME_TRACE,
	FRAME_RUN_NOTES,
};

enum item_type {
	ITEM_HEAD = 1,
	ITEM_ROW_NUMBER,	/* of the next row, where it does not follow the last */
	ITEM_ROW,
	ITEM_HOST,
	ITEM_RUN,
	ITEM_WORD,		/* of the command */
	ITEM_VOLUME,
	ITEM_PROCESS,
};

struct frame_header {
	__le32 marker;
	__le32 type;
	__le64 time_ns;		/* the latest that the wall clock has shown, so it never falls */
	__le32 size;		/* of the payload: one zstd frame, and perhaps padding */
	__le32 crc;
	__le32 adler;		/* of the payload too; with the CRC it locates one wrong byte */
	__le32 header_crc;
};

/* What a payload may unpack to: in all, and as a multiple of its size. */
#define MAX_FRAME_SIZE		(64 << 20)
#define MAX_FRAME_RATIO		256
#define MAX_PAYLOAD_SIZE	(MAX_FRAME_SIZE + (1 << 20))

/* Both kinds of header end in the CRC of the rest. */
static inline uint32_t header_crc(const void *header, size_t size)
{
	return crc32(0, header, size - sizeof(__le32));
}

/*
 * A sample is written as its difference from the last, so losing one frame loses
 * the ones after it too. So one wrong byte is repaired, by means of the checksums.
 * These return the offset of the byte that they repaired, or one of:
 */
#define INTACT		(-1)
#define BEYOND_REPAIR	(-2)

long repair_header(void *header, size_t size);
long repair_payload(uint8_t *payload, size_t size, uint32_t crc, uint32_t adler);

#endif
