// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/random.h"
#include "lib/settings.h"
#include "lib/util.h"

static __thread unsigned short state[3];
static __thread char *buffer;

void random_init(int stream)
{
	state[0] = stream;
	state[1] = seed();
	state[2] = seed() >> 16;
	buffer = shared(BUFFER_SIZE + getpagesize());
	must(mprotect(buffer + BUFFER_SIZE, getpagesize(), PROT_NONE));
}

long below(long limit)
{
	return nrand48(state) % limit;
}

unsigned long any_number(void)
{
	unsigned long bits = (unsigned long)jrand48(state) << 32 ^ jrand48(state);
	unsigned long edge = 1UL << below(below(2) ? 18 : 64);

	return below(2) ? bits & (edge - 1 + edge) : edge - below(2);
}

size_t a_size(void)
{
	return below(4) ? (size_t)below(BUFFER_SIZE) : any_number();
}

char *a_buffer(void)
{
	return below(4) ? buffer : buffer + BUFFER_SIZE - below(100);
}
