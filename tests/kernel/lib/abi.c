// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "abi.h"
#include "util.h"

#ifdef __x86_64__

/* The sixth argument, in %ebp, is 0. The push stays clear of the red zone. */
int int80_call(long nr, const long arguments[5])
{
	asm volatile("sub $128, %%rsp; push %%rbp; xor %%ebp, %%ebp\n"
		     "int $0x80\n"
		     "pop %%rbp; add $128, %%rsp"
		     : "+a"(nr)
		     : "b"(arguments[0]), "c"(arguments[1]), "d"(arguments[2]), "S"(arguments[3]),
		       "D"(arguments[4])
		     : "r8", "r9", "r10", "r11", "memory", "cc");
	return nr;
}

void *below_4g(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);

	if (memory == MAP_FAILED)
		die("out of low memory");
	return memory;
}

#endif
