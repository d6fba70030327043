/* SPDX-License-Identifier: GPL-2.0-only */
/* System calls of x86-64's other two ABIs, from a 64-bit program. arm64 has no such way. */
#ifndef SELFTEST_ABI_H
#define SELFTEST_ABI_H

#include <stddef.h>

enum {
	IA32_READ = 3, IA32_WRITE = 4, IA32_OPEN = 5, IA32_CLOSE = 6, IA32_UNLINK = 10,
	IA32_EXECVE = 11,
	IA32_LSEEK = 19, IA32_GETPID = 20, IA32_OLD_MMAP = 90, IA32_SOCKETCALL = 102,
	IA32_FSYNC = 118, IA32_LLSEEK = 140, IA32_READV = 145, IA32_WRITEV = 146,
	IA32_PREAD = 180, IA32_PWRITE = 181, IA32_STAT64 = 195, IA32_FSTAT64 = 197,
	IA32_SETRESUID32 = 208, IA32_SENDFILE64 = 239, IA32_FUTEX = 240, IA32_IO_SETUP = 245,
	IA32_IO_SUBMIT = 248, IA32_SENDTO = 369, IA32_RECVFROM = 371, IA32_COPY_FILE_RANGE = 377,
	X32 = 0x40000000, X32_READV = X32 | 515, X32_WRITEV = X32 | 516,
};

int int80_call(long nr, const long arguments[5]);

/* Arguments left out are 0, so a decoder that looks in %rdi finds standard input. */
#define int80(nr, ...)	int80_call(nr, (long[5]) { __VA_ARGS__ })

/* Zeroed memory that a 32-bit pointer reaches. */
void *below_4g(size_t size);

#endif
