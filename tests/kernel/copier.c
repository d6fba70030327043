// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies 1,000 bytes, one at a time, from standard input to standard output.
 * With no C library it makes only the calls below, and builds for each ABI.
 */
#if defined(__x86_64__)
enum { CALL_READ = 0, CALL_WRITE = 1, CALL_EXIT = 60 };
#elif defined(__aarch64__)
enum { CALL_READ = 63, CALL_WRITE = 64, CALL_EXIT = 93 };
#else
enum { CALL_READ = 3, CALL_WRITE = 4, CALL_EXIT = 1 };
#endif

#if defined(__arm__) || defined(__aarch64__)
static long call(long nr, long a, void *b, long c)
{
#ifdef __arm__
	register long number asm("r7") = nr;
#else
	register long number asm("r8") = nr;
#endif
	register long first asm("r0") = a;
	register void *second asm("r1") = b;
	register long third asm("r2") = c;

	asm volatile("svc 0" : "+r"(first) : "r"(number), "r"(second), "r"(third) : "memory");
	return first;
}
#else
static long call(long nr, long a, void *b, long c)
{
#ifdef __i386__
	asm volatile("int $0x80" : "+a"(nr) : "b"(a), "c"(b), "d"(c) : "memory");
#else
	asm volatile("syscall" : "+a"(nr) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
#endif
	return nr;
}
#endif

void copy(void);

void copy(void)
{
	static char byte;
	int left = 1000;

#ifdef __arm__
	/* Arm's own cacheflush and set_tls, whose low bits are those of fork and open. */
	call(0xf0002, 0, 0, 0);
	call(0xf0005, 0, 0, 0);
#endif
	while (left && call(CALL_READ, 0, &byte, 1) == 1 && call(CALL_WRITE, 1, &byte, 1) == 1)
		left--;
	call(CALL_EXIT, !!left, 0, 0);
}
