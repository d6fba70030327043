/* SPDX-License-Identifier: GPL-2.0-only */
/* The namer's records. Each frame and each stack is sent once, and by its number after that. */
#ifndef IXSTAT_UNWIND_OUTPUT_H
#define IXSTAT_UNWIND_OUTPUT_H

#include "stack/stack.h"

/* The reader keeps every frame and stack. Once they take @room bytes, new stacks come without. */
void output_init(int fd, uint64_t room);

/* Returns its number, or 0 if there is no room for it. */
uint32_t output_frame(const struct frame_name *name);
void output_stack(uint64_t ticket, const uint32_t *frames, size_t depth);

/* Returns false if the reader has gone. */
bool output_flush(void);

#endif
