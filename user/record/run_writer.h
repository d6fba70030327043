/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records a traced run. A failure to write gets one warning, and stops only the recording.
 * With a NULL writer, each of these does nothing.
 */
#ifndef IXSTAT_RECORD_RUN_WRITER_H
#define IXSTAT_RECORD_RUN_WRITER_H

#include "profile/profile.h"
#include "record/facts.h"

/* Gathers about @frame_bytes for a frame, at most. Returns NULL if the file cannot be made. */
struct run_writer *run_writer_new(const char *path, bool replace, size_t frame_bytes,
				  const struct run_facts *facts);

/* Whole records, as the module gave them. They are in the file within a second. */
void run_writer_trace(struct run_writer *writer, const uint8_t *records, size_t size);

/* The reader gives these to its profile at the same place in the trace. */
void run_writer_volume(struct run_writer *writer, const struct volume *volume);
void run_writer_process(struct run_writer *writer, uint32_t pid, const struct texts *arguments,
			const struct texts *variables);

/* Frees it, and returns whether everything was written. */
bool run_writer_finish(struct run_writer *writer, const struct run_facts *facts);

#endif
