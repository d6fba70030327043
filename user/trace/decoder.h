/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a trace's stream into events, in order. The stream may be hostile. */
#ifndef IXSTAT_TRACE_DECODER_H
#define IXSTAT_TRACE_DECODER_H

#include "trace/event.h"

/* If @take_gap is NULL, the gaps of muted threads are skipped. */
struct trace_decoder *trace_decoder_new(struct trace_sink *sink, trace_gap_taker_t *take_gap);

/* Without this it keeps each name until its number is used again. See ixstat_name_window(). */
void trace_decoder_forget_names(struct trace_decoder *decoder, uint32_t window);

/* Takes whole records. Returns false at a damaged one; after that it can only be finished. */
bool trace_decode(struct trace_decoder *decoder, const uint8_t *records, size_t size);

const struct trace_status *trace_decoder_status(const struct trace_decoder *decoder);

/* Delivers what it still holds, ends the threads that are left, and frees itself. */
void trace_decoder_finish(struct trace_decoder *decoder);

#endif
