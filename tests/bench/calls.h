/* SPDX-License-Identifier: GPL-2.0-only */
/* What each 64-bit system call is, for the eBPF peer. */
#ifndef BENCH_CALLS_H
#define BENCH_CALLS_H

#include <asm/unistd_64.h>
#include <linux/types.h>

#define CALL_MASK	1023

enum call {
	/* These count in syscl alone. */
	CALL_OTHER,
	CALL_CLONE,
	CALL_FILE_WAIT,
	CALL_LAST_PLAIN = CALL_FILE_WAIT,

	CALL_OPEN,
	CALL_STAT,
	CALL_CHANGE,
	CALL_LOOKUP,	/* counts only when it misses */
	CALL_LAST_PATH = CALL_LOOKUP,

	CALL_READ,
	CALL_WRITE,
	CALL_FSTAT,
	CALL_FCHANGE,
	CALL_SEEK,
	CALL_FSYNC,
	CALL_READDIR,
	CALL_AIO_SUBMIT,
	CALL_LAST_ON_FILES = CALL_AIO_SUBMIT,

	CALL_SENDFILE,
	CALL_SPLICE,
	CALL_MMAP,
	CALL_SOCKET,
	CALL_FUTEX,
};

static const __u8 calls[CALL_MASK + 1] = {
	[__NR_fork] = CALL_CLONE, [__NR_vfork] = CALL_CLONE, [__NR_clone] = CALL_CLONE,
	[__NR_clone3] = CALL_CLONE,
	[__NR_close] = CALL_FILE_WAIT, [__NR_flock] = CALL_FILE_WAIT,
	[__NR_io_getevents] = CALL_FILE_WAIT,
	[__NR_open] = CALL_OPEN, [__NR_creat] = CALL_OPEN, [__NR_openat] = CALL_OPEN,
	[__NR_openat2] = CALL_OPEN,
	[__NR_stat] = CALL_STAT, [__NR_lstat] = CALL_STAT, [__NR_newfstatat] = CALL_STAT,
	[__NR_statx] = CALL_STAT, [__NR_access] = CALL_STAT, [__NR_faccessat] = CALL_STAT,
	[__NR_faccessat2] = CALL_STAT,
	[__NR_mkdir] = CALL_CHANGE, [__NR_mkdirat] = CALL_CHANGE, [__NR_rmdir] = CALL_CHANGE,
	[__NR_unlink] = CALL_CHANGE, [__NR_unlinkat] = CALL_CHANGE, [__NR_rename] = CALL_CHANGE,
	[__NR_renameat] = CALL_CHANGE, [__NR_renameat2] = CALL_CHANGE,
	[__NR_link] = CALL_CHANGE, [__NR_linkat] = CALL_CHANGE, [__NR_symlink] = CALL_CHANGE,
	[__NR_symlinkat] = CALL_CHANGE, [__NR_chmod] = CALL_CHANGE,
	[__NR_fchmodat] = CALL_CHANGE, [__NR_chown] = CALL_CHANGE,
	[__NR_fchownat] = CALL_CHANGE, [__NR_utimensat] = CALL_CHANGE,
	[__NR_truncate] = CALL_CHANGE,
	[__NR_execve] = CALL_LOOKUP, [__NR_readlink] = CALL_LOOKUP,
	[__NR_readlinkat] = CALL_LOOKUP, [__NR_chdir] = CALL_LOOKUP,
	[__NR_statfs] = CALL_LOOKUP,
	[__NR_read] = CALL_READ, [__NR_pread64] = CALL_READ, [__NR_readv] = CALL_READ,
	[__NR_preadv] = CALL_READ, [__NR_preadv2] = CALL_READ,
	[__NR_write] = CALL_WRITE, [__NR_pwrite64] = CALL_WRITE, [__NR_writev] = CALL_WRITE,
	[__NR_pwritev] = CALL_WRITE, [__NR_pwritev2] = CALL_WRITE,
	[__NR_fstat] = CALL_FSTAT,
	[__NR_fchmod] = CALL_FCHANGE, [__NR_fchown] = CALL_FCHANGE,
	[__NR_ftruncate] = CALL_FCHANGE, [__NR_fallocate] = CALL_FCHANGE,
	[__NR_lseek] = CALL_SEEK,
	[__NR_fsync] = CALL_FSYNC, [__NR_fdatasync] = CALL_FSYNC, [__NR_syncfs] = CALL_FSYNC,
	[__NR_getdents] = CALL_READDIR, [__NR_getdents64] = CALL_READDIR,
	[__NR_io_submit] = CALL_AIO_SUBMIT,
	[__NR_sendfile] = CALL_SENDFILE,
	[__NR_splice] = CALL_SPLICE, [__NR_copy_file_range] = CALL_SPLICE,
	[__NR_mmap] = CALL_MMAP,
	[__NR_recvfrom] = CALL_SOCKET, [__NR_recvmsg] = CALL_SOCKET,
	[__NR_recvmmsg] = CALL_SOCKET, [__NR_sendto] = CALL_SOCKET,
	[__NR_sendmsg] = CALL_SOCKET, [__NR_sendmmsg] = CALL_SOCKET,
	[__NR_futex] = CALL_FUTEX,
};

static inline enum call call_of(__u64 nr)
{
	return calls[nr & CALL_MASK];
}

#endif
