/* SPDX-License-Identifier: GPL-2.0-only */
/* Seeded random arguments. Each thread has a stream and a buffer of its own. */
#ifndef TORTURE_RANDOM_H
#define TORTURE_RANDOM_H

#include <stddef.h>

#define BUFFER_SIZE	(1 << 16)

void random_init(int stream);

long below(long limit);

#define one_of(array)	((array)[below(sizeof(array) / sizeof(*(array)))])

/* Of any magnitude, and often at the edge of one. */
unsigned long any_number(void);

/* Mostly one that fits the buffer. */
size_t a_size(void);

/* Mostly the whole buffer, sometimes its last bytes. The page after it is not mapped. */
char *a_buffer(void);

#endif
