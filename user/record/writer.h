/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a recording, and appends frames to it. */
#ifndef IXSTAT_RECORD_WRITER_H
#define IXSTAT_RECORD_WRITER_H

#include <stdbool.h>

#include "record/format.h"

#define WRITER_REPLACE	0x1	/* an existing file or link is removed first */
#define WRITER_DURABLE	0x2	/* frames outlast a crash of the node */

struct writer {
	const char *path;
	uint64_t size;
	bool failed;

	int fd;
	unsigned int flags;
	uint32_t marker;
	uint64_t time_ns, synced_ns, size_limit;
	struct ZSTD_CCtx_s *zstd;
};

/* The file is private, and closes on exec. */
bool writer_create(struct writer *writer, const char *path, enum recording_kind kind,
		   unsigned int flags);

/* For an empty file that is open already. @path is only for messages. */
void writer_begin(struct writer *writer, int fd, const char *path, enum recording_kind kind,
		  unsigned int flags);

/*
 * @time_ns is the wall clock's. The first failure notes its cause, and cuts the file
 * back to its last whole frame. That call and all later ones return false.
 */
bool writer_add(struct writer *writer, enum frame_type type, uint64_t time_ns, const void *data,
		size_t size);

/* Returns whether everything was written. */
bool writer_close(struct writer *writer);

/* Whether a writer has this file open, as far as its file system can tell. */
bool is_being_written(int fd);

/* Fails if a writer has it open. */
bool check_not_being_written(const char *path);

/* Opens a new file that only its owner may read. Returns -1 on failure. */
int create_private(const char *path, bool replace);

/* Fails with the message for a file that exists already. */
bool fail_exists(const char *path);

#endif
