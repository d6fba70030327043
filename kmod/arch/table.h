/* SPDX-License-Identifier: GPL-2.0-only */
/* X(name, class): what each system call is. Include this after an ABI's numbers. */
#ifndef IXS_ARCH_TABLE_H
#define IXS_ARCH_TABLE_H

#include "compat/calls.h"
#include "probes/classes.h"

#define BY_NUMBER(name, class)	[__NR_##name] = IXS_CALL_##class,

/* In every ABI. */
#define CALLS(X)									\
	X(read, READ) X(pread64, READ) X(write, WRITE) X(pwrite64, WRITE)		\
	X(sendfile, SENDFILE) X(splice, SPLICE) X(copy_file_range, SPLICE) X(tee, TEE)	\
	X(openat, OPEN) X(openat2, OPEN) X(open_by_handle_at, OPEN)			\
	X(statx, STAT) X(fstat, FSTAT) X(faccessat, STAT) X(faccessat2, STAT)		\
	X(mkdirat, CHANGE) X(mknodat, CHANGE) X(unlinkat, CHANGE)			\
	X(renameat, CHANGE) X(renameat2, CHANGE) X(linkat, CHANGE) X(symlinkat, CHANGE)	\
	X(fchmodat, CHANGE) X(fchmod, FCHANGE) X(fchownat, CHANGE) X(fchown, FCHANGE)	\
	X(utimensat, CHANGE)								\
	X(truncate, CHANGE) X(ftruncate, FCHANGE) X(fallocate, FCHANGE)			\
	X(setxattr, CHANGE) X(lsetxattr, CHANGE) X(fsetxattr, FCHANGE)			\
	X(removexattr, CHANGE) X(lremovexattr, CHANGE) X(fremovexattr, FCHANGE)		\
	X(getxattr, LOOKUP) X(lgetxattr, LOOKUP) X(listxattr, LOOKUP)			\
	X(llistxattr, LOOKUP) X(readlinkat, LOOKUP)					\
	X(chdir, LOOKUP) X(chroot, LOOKUP) X(statfs, LOOKUP)				\
	X(inotify_add_watch, LOOKUP) X(name_to_handle_at, LOOKUP)			\
	X(lseek, SEEK) X(getdents64, READDIR)						\
	X(fsync, FSYNC) X(fdatasync, FSYNC) X(syncfs, FSYNC)				\
	X(sync, SYNC) X(msync, SYNC)							\
	X(close, FILE_WAIT) X(fstatfs, FILE_WAIT) X(flock, FILE_WAIT)			\
	X(fgetxattr, FILE_WAIT) X(flistxattr, FILE_WAIT) X(readahead, FILE_WAIT)	\
	X(io_getevents, FILE_WAIT) X(io_pgetevents, FILE_WAIT)				\
	X(io_uring_enter, URING_ENTER) X(sendto, SOCKET) X(futex, FUTEX)		\
	X(connect, MAY_WALK) X(bind, MAY_WALK) X(mount, MAY_WALK) X(umount2, MAY_WALK)	\
	X(clone, CLONE) X(clone3, CLONE)						\
	X(setuid, SETID) X(setreuid, SETID) X(setresuid, SETID)				\
	X(setgid, SETID) X(setregid, SETID) X(setresgid, SETID)				\
	CALLS_WITH_POINTERS(X) NEWER_CALLS(X)

/* x32 has numbers of its own for these, above the native ones. */
#define CALLS_WITH_POINTERS(X)								\
	X(readv, READ) X(preadv, READ) X(preadv2, READ)					\
	X(writev, WRITE) X(pwritev, WRITE) X(pwritev2, WRITE) X(vmsplice, WRITE)	\
	X(sendmsg, SOCKET) X(sendmmsg, SOCKET)						\
	X(recvfrom, SOCKET) X(recvmsg, SOCKET) X(recvmmsg, SOCKET)			\
	X(execve, LOOKUP) X(execveat, LOOKUP) X(io_submit, AIO_SUBMIT)

/* In every ABI but arm64's own. */
#define LEGACY_CALLS(X)									\
	X(open, OPEN) X(creat, OPEN) X(stat, STAT) X(lstat, STAT) X(access, STAT)	\
	X(mkdir, CHANGE) X(rmdir, CHANGE) X(mknod, CHANGE) X(unlink, CHANGE)		\
	X(rename, CHANGE) X(link, CHANGE) X(symlink, CHANGE)				\
	X(chmod, CHANGE) X(chown, CHANGE) X(lchown, CHANGE)				\
	X(utimes, CHANGE) X(futimesat, CHANGE)						\
	X(readlink, LOOKUP) X(getdents, READDIR) X(fork, CLONE) X(vfork, CLONE)

#define CALLS_64_ONLY(X) X(newfstatat, STAT) X(mmap, MMAP) X(sync_file_range, FSYNC)

#define CALLS_32_ONLY(X)								\
	X(sendfile64, SENDFILE) X(mmap2, MMAP)						\
	X(stat64, STAT) X(lstat64, STAT) X(fstatat64, STAT) X(fstat64, FSTAT)		\
	X(chown32, CHANGE) X(lchown32, CHANGE) X(fchown32, FCHANGE)			\
	X(truncate64, CHANGE) X(ftruncate64, FCHANGE) X(utimensat_time64, CHANGE)	\
	X(statfs64, LOOKUP) X(fstatfs64, FILE_WAIT) X(io_pgetevents_time64, FILE_WAIT)	\
	X(_llseek, SEEK) X(futex_time64, FUTEX) X(recvmmsg_time64, SOCKET)		\
	X(setuid32, SETID) X(setreuid32, SETID) X(setresuid32, SETID)			\
	X(setgid32, SETID) X(setregid32, SETID) X(setresgid32, SETID)

#endif
