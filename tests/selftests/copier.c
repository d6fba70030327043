// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies 1,000 bytes, one at a time, from standard input to standard output.
 * With no C library it makes no other call, and builds for either word size.
 */
#ifdef __i386__
enum { CALL_READ = 3, CALL_WRITE = 4, CALL_EXIT = 1 };
#else
enum { CALL_READ = 0, CALL_WRITE = 1, CALL_EXIT = 60 };
#endif

static long call(long nr, long a, void *b, long c)
{
#ifdef __i386__
	asm volatile("int $0x80" : "+a"(nr) : "b"(a), "c"(b), "d"(c) : "memory");
#else
	asm volatile("syscall" : "+a"(nr) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
#endif
	return nr;
}

void copy(void);

void copy(void)
{
	static char byte;
	int left = 1000;

	while (left && call(CALL_READ, 0, &byte, 1) == 1 && call(CALL_WRITE, 1, &byte, 1) == 1)
		left--;
	call(CALL_EXIT, !!left, 0, 0);
}
