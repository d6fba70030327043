/* SPDX-License-Identifier: GPL-2.0-only */
/* Temporary files and random input for the unit tests. */
#ifndef IXSTAT_HELPERS_H
#define IXSTAT_HELPERS_H

#include "record/writer.h"

/* A file with this text, until the test ends. */
const char *file_of(const char *text);
void forget_file(const char *path);

/* end_recording() closes the recording and returns its path, as file_of() does. */
void begin_recording(struct writer *writer, enum recording_kind kind);
const char *end_recording(struct writer *writer);

/* A copy with a few changes inside its frames, and checksums that hold. */
const char *mutated(const char *recording, bool spare_first_frame);

/* What the sanitizers and the harness have to say still comes through. */
void discard_warnings(void);

/* The same sequence on every run, with every magnitude about as likely. */
uint64_t any_number(void);

#endif
